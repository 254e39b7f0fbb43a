"""How a follow-up points to something that was listed."""

import re

# "The second one", in any of the languages.
BY_POSITION = re.compile(
    r"\b(?:(?:erst|zweit|dritt|letzt)e\w?|(?:primei?r|segund|tercei?r|[uú]ltim)[oa]?|(?:premi|derni)[eè]re?"
    r"|(?:deux|trois)i[eè]me|(?:перв|втор|трет|последн)\w{1,3})\b|第[一二三四五1-5]|最[后後初]|[番つ]目",
    re.IGNORECASE,
)
