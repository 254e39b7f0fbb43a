"""Chinese, in simplified and traditional characters, and Japanese."""

from prismdb.text.languages.phrasebook import MONTH, MONTHS, Phrasebook

_NUMERALS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_MONTHS = {
    rf"(?<![\d十])(?:0?{number}|{numeral}) ?月份?": month
    for number, (numeral, month) in enumerate(zip(_NUMERALS, MONTHS, strict=True), 1)
}
_COUNTED = "(?=[个個ヶかカヵ]?(?:天|日|周|週|星期|礼拜|月|年))"
_COUNTS = {f"{numeral}{_COUNTED}": str(number) for number, numeral in enumerate(_NUMERALS[:10], 1)}
_DATE = rf"{MONTH}(?: \d\d?\b)?(?: \d{{4}}| (?:LAST|THIS) YEAR)?"
_ORDER = {
    rf"({MONTH} \d\d?) DAY": r"\1",
    rf"(\d{{4}}) YEAR ({MONTH}(?: \d\d?\b)?)": r"\2 \1",
    rf"((?:LAST|THIS) YEAR) (?:[的の] )?({MONTH}(?: \d\d?\b)?)": r"\2 \1",
    r"(\d{4}) YEAR": r"IN \1",
    rf"({_DATE})(?: (SINCE|UNTIL))?": r"IN \2 \1",
    r"(?<=[^ A-Z\d])(?=\d)": " ",
}

CHINESE = Phrasebook(
    None,
    {
        **{"前天": "THE DAY BEFORE YESTERDAY", "昨[天日晚]": "YESTERDAY", "今[天日早]": "TODAY", "去年": "LAST YEAR"},
        **{"今年": "THIS YEAR", "上上[个個]?(?:[周週]|星期)": "2 WEEK AGO", "上上[个個]?月": "2 MONTH AGO"},
        **{"(?<![马馬早晚])上一?[个個]?[周週]末": "LAST WEEKEND"},
        **{"(?<![马馬早晚])上一?[个個]?(?:[周週]|星期|礼拜|禮拜)": "LAST WEEK", "上一?[个個]?月": "LAST MONTH"},
        **{"[这這本]一?[个個]?(?:[周週]|星期|礼拜|禮拜)": "THIS WEEK", "[这這本][个個]?月": "THIS MONTH"},
        **{"下一?[个個]?(?:[周週]|星期)": "NEXT WEEK", "下一?[个個]月": "NEXT MONTH"},
        **_MONTHS,
        **_COUNTS,
        **{
            f"[两兩]{_COUNTED}": "2",
            f"[几幾]{_COUNTED}(?=.{{1,4}}前)": "FEW",
            "[个個]月": "MONTH",
            "[天日号號]": "DAY",
        },
        **{
            "[个個]?(?:[周週]|星期|礼拜)": "WEEK",
            "年": "YEAR",
            "[以之]?前": "AGO",
            "最近|[过過]去": "PAST",
            "以[来來]": "SINCE",
        },
    },
    _ORDER,
    "我 你 咱 [们們] 都 了 些 的 在 和 跟 有 是 [过過] 呢 [吗嗎] 啊 啥 哪 什[么麼] 聊 [说說] [谈談] "
    "[讨討][论論] 做 [干幹] [问問] [发發]生 事情? [话話][题題] 内容 晚上 早上 上午 下午 到",
    "我是[谁誰]|你(?:都|还|還)?(?:知道|了解|记得|記得)(?:关于|關於)?我的?(?:些|多少|哪些|什[么麼]|事|信息){1,4}[吗嗎]?"
    "|你[对對]我(?:了解|知道)(?:多少|什[么麼])"
    "|(?:[关關][于於]我\\W?你(?:都)?知道些?什[么麼])|(?:介[绍紹]一下|[说說][说說])我(?:自己)?吧?",
)

JAPANESE = Phrasebook(
    None,
    {
        **{"一昨日|おととい": "THE DAY BEFORE YESTERDAY", "昨[日夜晩]|きのう": "YESTERDAY", "今[日朝]|本日": "TODAY"},
        **{"先々週": "2 WEEK AGO", "先々月": "2 MONTH AGO", "先週末": "LAST WEEKEND", "先週": "LAST WEEK"},
        **{"今週": "THIS WEEK", "来週": "NEXT WEEK", "先月": "LAST MONTH", "今月": "THIS MONTH", "来月": "NEXT MONTH"},
        **{"[去昨]年": "LAST YEAR", "今年": "THIS YEAR"},
        **_MONTHS,
        **_COUNTS,
        **{
            f"数{_COUNTED}": "FEW",
            "[ヶかカヵ]月間?": "MONTH",
            "日間?": "DAY",
            "週間?": "WEEK",
            "年間?": "YEAR",
            "前": "AGO",
        },
        **{"過去|ここ": "PAST", "以[降来]|から": "SINCE", "まで": "UNTIL"},
    },
    _ORDER,
    # Endings and particles are written in hiragana, and what a question is about seldom is.
    "[\u3041-\u309f] 私 僕 俺 達 何 会?話題? 言 聞 起 事 出来事 相談 作業 内容 夜 朝 午[前後]",
    "(?:私|僕|わたし|自分)(?:は[誰だ]れ?(?:ですか)?|(?:について|のことを?)(?:何を|何か|どれくらい)?"
    "(?:教えて|知って|覚えて)[\u3041-\u309f]*(?:を?教えて[\u3041-\u309f]*)?)",
)
