"""Whether a question needs only to be looked up, so that a small model can answer it."""

import re

from prismdb.model.limits import QUESTION_CHARS, checked_text

_LONGEST = 300  # characters; a longer message brings something new

_SAY = (
    r"(?:say|tell|mention|ask|give|share|send|quote|decide|agree|choose|pick|settle|discuss|talk|speak|call|name"
    r"|suggest|recommend|propose|promise|state|report|note|bring up)"
)
_SAID = (
    r"(?:said|told|mentioned|asked|gave|given|shared|sent|quoted|decided|agreed|chose|chosen|picked|settled|discussed"
    r"|talked|spoke|called|named|suggested|recommended|proposed|promised|stated|reported|noted|brought up)"
)
_US = r"(?:i|we|you)(?:'d|'ve)?(?: (?:had|have|just|ever|already|first|last|originally|previously|finally|earlier))*"
_WH = r"(?:(?:on|in|at|for|to|with) )?(?:what|which|when|where|who|how (?:much|many|long|often|old|big))"
_FEW_WORDS = r"(?: [\w'-]+){0,5}"
_BACK_THEN = (
    r"(?: (?:to|you|me|us|about|on|of|for|earlier|before|previously|again|yesterday|last \w+|in \w+|\w+ \w+ ago))*"
)
_LOOKUP = re.compile(
    rf"{_WH}{_FEW_WORDS} (?:did {_US} {_SAY}|(?:have|had) {_US} {_SAID}|(?:were|was) {_US} (?:talk|discuss|say)ing)\b"
    # In any other frame, "the book I mentioned" is only the subject of a new question.
    rf"|{_WH}(?:'s|(?: \w+)? (?:is|are|was|were)) (?:the|that|those|my|our|it)\b{_FEW_WORDS} {_US} {_SAID}{_BACK_THEN}$"
    rf"|{_WH}(?: \w+){{0,3}} (?:was|were|did)\b.*\b(?:again|earlier|previously|last time)$"
    r"|what was (?:my|your) (?:very )?(?:first|last|previous|earlier) (?:question|message|answer|reply)\b"
    rf"|(?:did {_US} {_SAY}|(?:have|had) {_US} {_SAID})\b"
    rf"|(?:remind me|do you (?:remember|recall))(?:,? {_WH}\b| (?:of |about )?(?:my|our|the|that)\b)"
    rf"|repeat (?:what|the .*) {_US} {_SAID}\b"
)
_NEW_WORK = re.compile(
    r"\b(?:should|would|could|will|might|if|why|how (?:to|do|does|can)|still|now|tomorrow|means?|meaning|right|wrong"
    r"|true|correct|best|better|worse|cheaper|cheapest|highest|lowest|alternatives?|instead|than|versus|vs"
    r"|sum|total|average|median|difference|ratio|combined|altogether|plus|minus|times|twice|half"
    r"|doubled?|tripled?|halved|rounded|per (?:day|week|month|year)|percent(?:age)? off?"
    r"|divided|multiplied|squared|root|between|calculate|compute|convert(?:ed)?|compared?"
    r"|translated?|explain|summari[sz]e|rewrite|write|draft|fix|improve|analy[sz]e|estimate|predict"
    r"|how many .* (?:have|had) (?:i|we|you)|in (?:euros|dollars|pounds|miles|french|german|spanish))\b"
    r"|\d ?[-+*/^x×] ?\d+ ?[=?]|\d ?[+*^×] ?\d|% of|```"
)
# Words before "I mentioned" may name the thing sought, but a verb of their own asks something new about it.
_ASKS_ABOUT_A_MENTIONED_THING = re.compile(
    rf"^(?:(?:when|where|how \w+(?: \w+)?) (?:is|are)|{_WH}(?: \w+)? (?:does|do|can)"
    r"|what(?:'s| is| are) (?:an?|some))\b"
    rf"|^what(?:'s| is| are) the (?!name\b).*\b(?:of|for|in|to|on) (?:the|that|those)\b.* {_US} {_SAID}\b"
)
_COURTESY = re.compile(
    r"^(?:(?:hi|hey|hello|ok|okay|so|sorry|wait|hmm|thanks|please|quick question|i forgot|i forget|can you|could you"
    r"|tell me|earlier|again|by the way|btw|and|also|but)\b[ ,:]*)+"
)
_CLAUSE_END = re.compile(
    r"[?!;\n]|\.(?: |$)|, (?:and|then|but|so) | and (?=(?:then|also|what|how|is|are|can|do|give)\b)"
)
_SETS_A_REMINDER = re.compile(r"^remind me (?!wh|how).*\b(?:(?:at|in) (?:\d|an? |\w+ \w+s$)|later|tonight|next|every)")
_TRAILING_REQUEST = re.compile(r"(?:,| and) (?:please )?\w+ (?:it|them|that|me|us|an?|one)\b")


def asks_about_past(question: str) -> bool:
    """True for a plain "what did I say earlier", in English. False if there is new work to do, or in doubt."""
    text = checked_text("the question", question, QUESTION_CHARS)
    if len(text) > _LONGEST:
        return False
    clauses = (" ".join(clause.split()) for clause in _CLAUSE_END.split(text.lower().replace("’", "'")))
    asked = [bare for clause in clauses if (bare := _COURTESY.sub("", clause))]
    return bool(asked) and all(map(_is_lookup, asked))


def _is_lookup(clause: str) -> bool:
    doubts = (_NEW_WORK, _ASKS_ABOUT_A_MENTIONED_THING, _SETS_A_REMINDER, _TRAILING_REQUEST)
    return bool(_LOOKUP.match(clause)) and not any(doubt.search(clause) for doubt in doubts)
