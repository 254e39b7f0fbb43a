"""Words that mark a lasting statement, in English and seven other languages: what is learnt of one holds in all."""

import re


def _any(spaced: str, unspaced: str) -> re.Pattern[str]:
    """Where a script has spaces, a match begins with a word."""
    return re.compile(rf"\b(?:{spaced})|{unspaced}")


# For text in lower case.
MARKS = {
    "<always>": _any(
        r"always|immer|stets|siempre|toujours|sempre|всегда",
        "总是|一律|始终|一直用|每次|都要|都用|いつも|常に|必ず|毎回",
    ),
    "<never>": _any(
        r"never|nie\b|niemals|nunca|jam[aá]i?s|никогда",
        "永远不|从不|绝不|絶対に|決して",
    ),
    "<from now on>": _any(
        r"from now on|going forward|ab jetzt|ab sofort|künftig|in zukunft|a partir de a[hg]ora|de ahora en"
        r"|de agora em|daqui p|désormais|dorénavant|à partir de maintenant|à l['’]avenir|отныне|впредь"
        r"|с этого момента",
        "以后|今后|从现在|今後|これから",
    ),
    "<replies>": _any(
        r"answers?\b|repl[yi]|respon[ds]|antwort|respuesta|contesta|respost|répon[ds]|отвеча|ответ",
        "回答|回复|答え|返事|返答",
    ),
    "<call me>": _any(
        r"call me|nenn mich|duz|ll[aá]mame|tut[eé]a|appelle[- ]moi|tutoie|me cham[ae] de|зови меня|называй меня"
        r"|обращайся",
        "叫我|称呼|と呼んで",
    ),
    "<my name>": _any(
        r"my name|ich heiße|mein name|me llamo|je m['’]appelle|meu nome|me chamo|меня зовут",
        "我叫|名前は|と申します",
    ),
    "<home>": _any(
        r"i live|wohne|lebe (?:in|seit)|vivo en|j['’]habite|je vis|moro |vivo em|живу",
        "住在|住んで|在住|暮らし",
    ),
    "<work>": _any(
        r"i work|ich arbeite|von beruf|trabajo (?:en|de|como)|je travaille|trabalho (?:em|n[ao]|como)|работаю",
        "我是一名|上班|働いて|勤めて|をしています",
    ),
    "<intolerance>": _any(
        r"allerg|al[eé]rg|intol[eé]r|vertrage|diab[eèé]t|ast?h?ma|vegan|végan|v[eé]g[eé]tari|аллерг|диабет|астм"
        r"|вегетариан|непереносим",
        "过敏|糖尿病|哮喘|吃素|不能吃|アレルギー|喘息|持病|食べられ",
    ),
    "<liking>": _any(
        r"favou?rite|i (?:love|hate|prefer)|lieblings|ich (?:liebe|mag|hasse)|me (?:encanta|gusta)|favorit[oa]"
        r"|odio|j['’](?:adore|aime)|je (?:déteste|préfère)|préféré|adoro|detesto|prefi?e?ro|люблю|обожаю|любим"
        r"|ненавижу",
        "喜欢|最爱|讨厌|好き|嫌い|苦手",
    ),
    "<no longer>": _any(
        r"no longer|any ?more|sold (?:my|our|the)|g[ai]ven? up"
        r"|nicht mehr|ya no|n['’e].{0,24} plus\b|já não|não.{0,24} mais\b|больше не",
        "不用再|不再|不必|もう",
    ),
}
