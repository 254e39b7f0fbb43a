"""Chinese, in simplified and traditional characters, and Japanese."""

import re

from prismdb.text.languages.phrasebook import MONTH, MONTHS, Phrasebook

_DIGITS = {numeral: number for number, numeral in enumerate("一二三四五六七八九", 1)} | {"两": 2, "兩": 2}
_COUNTED = "(?=[个個ヶかカヵ]?(?:天|日|号|號|周|週|星期|礼拜|月|年))"
_NUMERAL = re.compile(
    f"(?<![上下这這那每第])(?:([{''.join(_DIGITS)}]?)(十))?([{''.join(_DIGITS)}]?)(?<=[十{''.join(_DIGITS)}]){_COUNTED}"
)
_MONTHS = {rf"(?<!\d)0?{number} ?月份?": month for number, month in enumerate(MONTHS, 1)}
_DATE = rf"{MONTH}(?: \d\d?\b)?(?: \d{{4}}| (?:LAST|THIS) YEAR)?"
_ORDER = {
    rf"({MONTH} \d\d?) DAY": r"\1",
    rf"(\d{{4}}) YEAR ({MONTH}(?: \d\d?\b)?)": r"\2 \1",
    rf"((?:LAST|THIS) YEAR) (?:[的の] )?({MONTH}(?: \d\d?\b)?)": r"\2 \1",
    r"(\d{4}) YEAR": r"IN \1",
    rf"({_DATE})(?: (SINCE|UNTIL))?": r"IN \2 \1",
    rf"SINCE ({_DATE}) IN UNTIL": r"FROM \1 TO",
    r"(?<=[^ A-Z\d])(?=\d)": " ",
}
_WEEK = "(?:[周週](?![围圍边邊年期到全])|星期|礼拜|禮拜)(?:[一二三四五六日天](?![起些下]))?"
_PREVIOUS = "(?<![马馬早晚网網加以线線路手身])上"  # it ends many words too


def with_digits(text: str) -> str:
    """Numerals up to 99 that count days, weeks, months or years."""

    def number(numeral: re.Match[str]) -> str:
        tens, ten, ones = numeral.groups()
        return str((10 * _DIGITS.get(tens, 1) if ten else 0) + _DIGITS.get(ones, 0)) if numeral[0] else ""

    return _NUMERAL.sub(number, text)


CHINESE = Phrasebook(
    None,
    {
        "大前天": "3 DAY AGO",
        "(?<![目以之提当當眼])前天": "THE DAY BEFORE YESTERDAY",
        "(?<!一)昨[天日晚]": "YESTERDAY",
        "今[天日早]": "TODAY",
        "(?<![目以之提当當眼])前年": "2 YEAR AGO",
        "半年[以之]?前": "6 MONTH AGO",
        "(?<![过過])去年": "LAST YEAR",
        "今年": "THIS YEAR",
        f"上上[个個]?{_WEEK}": "2 WEEK AGO",
        "上上[个個]?月": "2 MONTH AGO",
        f"{_PREVIOUS}一?[个個]?[周週]末": "LAST WEEKEND",
        f"{_PREVIOUS}一?[个個]?{_WEEK}": "LAST WEEK",
        f"{_PREVIOUS}一?[个個]?月": "LAST MONTH",
        f"(?:[这這]|(?<![基日根成])本)一?[个個]?{_WEEK}": "THIS WEEK",
        "(?:[这這]|(?<![基日根成])本)[个個]?月": "THIS MONTH",
        **_MONTHS,
        f"[几幾]{_COUNTED}(?=.{{1,4}}前)": "FEW",
        "[个個]月": "MONTH",
        "[天日号號]": "DAY",
        "[个個]?(?:[周週]|星期|礼拜)": "WEEK",
        "年": "YEAR",
        "[以之]?前": "AGO",
        "最近|[过過]去": "PAST",
        "以[来來]": "SINCE",
    },
    _ORDER,
    "我 你 咱 [们們] 都 了 些 的 在 和 跟 有 是 [过過] 呢 [吗嗎] 啊 啥 哪 什[么麼] 聊 [说說] [谈談] "
    "[讨討][论論] 做 [干幹] [问問] [发發]生 事情? [话話][题題] 内容 晚上 早上 上午 下午 到",
    "我是[谁誰]|你(?:都|还|還)?(?:知道|了解|记得|記得)(?:关于|關於)?我的?(?:些|多少|哪些|什[么麼]|事|信息){1,4}[吗嗎]?"
    "|你[对對]我(?:了解|知道)(?:多少|什[么麼])"
    "|(?:[关關][于於]我\\W?你(?:都)?知道些?什[么麼])|(?:介[绍紹]一下|[说說][说說])我(?:自己)?吧?",
    is_spaced=False,
)

JAPANESE = Phrasebook(
    None,
    {
        "一昨日|おととい": "THE DAY BEFORE YESTERDAY",
        "昨[日夜晩]|きのう": "YESTERDAY",
        "今[日朝]|本日": "TODAY",
        "[月火水木金土日]曜日?": "",
        "先々週": "2 WEEK AGO",
        "先々月": "2 MONTH AGO",
        "先週末": "LAST WEEKEND",
        "先週": "LAST WEEK",
        "今週": "THIS WEEK",
        "来週": "NEXT WEEK",
        "先月": "LAST MONTH",
        "今月": "THIS MONTH",
        "来月": "NEXT MONTH",
        "一昨年|おととし": "2 YEAR AGO",
        "半年前": "6 MONTH AGO",
        "[去昨]年": "LAST YEAR",
        "今年": "THIS YEAR",
        **_MONTHS,
        f"数{_COUNTED}": "FEW",
        "[ヶかカヵ]月間?": "MONTH",
        "日間?": "DAY",
        "週間?": "WEEK",
        "年間?": "YEAR",
        "前": "AGO",
        "過去|ここ": "PAST",
        "以[降来]|から": "SINCE",
        "まで": "UNTIL",
    },
    _ORDER,
    # Endings and particles are written in hiragana, and what a question is about seldom is.
    "[\u3041-\u309f] 私 僕 俺 達 何 会?話題? 言 聞 起 事 出来事 相談 作業 内容 夜 朝 午[前後]",
    "(?:私|僕|わたし|自分)(?:は[誰だ]れ?(?:ですか)?|(?:について|のことを?)(?:何を|何か|どれくらい)?"
    "(?:教えて|知って|覚えて)[\u3041-\u309f]*(?:を?教えて[\u3041-\u309f]*)?)",
    is_spaced=False,
)
