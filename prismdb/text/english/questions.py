"""The English wordings by which a question is understood."""

import re


def _any(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})(?!\w)", re.IGNORECASE)


_SAID = r"(?:say|said|tell|told|mention(?:ed)?|ask(?:ed)?|write|wrote|discuss(?:ed)?|talk(?:ed)? about)"
_HOW_LONG = r"how (?:many (?:minutes|hours|days|weeks|months|years)|long|much time)"
_NOT_OWNED = r"(?<!\bmy )(?<!\bour )"
_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|a few)"

IN_ORDER = _any(
    r"(?:what|which) (?:order|sequence)",
    r"(?:order|sequence) (?:in which|of (?:events|topics))|in the (?:order|sequence) (?:that|I|we)",
    r"in (?:order|sequence)(?! (?:to|for|that)\b)",
    r"chronolog\w+|timeline of|first to last",
)
IN_SUMMARY = _any(
    r"summar(?:y|i[sz]e)|recap|overview of|sum up|rundown|catch me up",
    r"how (?:has|have|did) .{1,120} (?:evolved?|progress(?:ed)?|over time)",
    r"what (?:have|did) we (?:discuss|cover|talk)(?:ed)?",
    r"everything (?:I|we|you know|about)",
)
BETWEEN_EVENTS = _any(
    rf"{_HOW_LONG} .{{0,160}}(?:between|after|before|since|until|ago|passed|by the time)",
    r"(?:which|what|who) .{0,60}(?:first|earlier|later)(?=[,:?])",
)
ADDING_UP = _any(
    r"in total|total (?:number|amount|cost|money|time)|altogether|combined|compare",
    r"how many (?:different|times|distinct)",
    r"(?:across|in all|over all) (?:all )?(?:my|our)",
)
WHAT_WAS_SAID = _any(
    rf"did (?:I|we) (?!ever)(?:\w+ )?{_SAID}", r"(?:what|how|which|why) (?:\w+ ){0,3}did you|remind me"
)
WHETHER_EVER = _any(r"^(?:have|had|did) (?:I|we)|(?:I|we) ever|is it true|contradict\w*")
FOR_HELP = _any(
    r"(?:can|could|would|will|do) you (?:please )?(?!tell|remember|recall|know)\w+",
    r"should|shall|(?:I|we) can use|do I need to|^would|(?:my|our) options|^(?:need|best)",
    r"(?:how|what|where) (?:can|could) (?:I|we)|how (?:do|would) (?:I|we|you)",
    r"help me|(?:any|some|need) (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations)|ideas? for|ideas(?=\W*$)",
    r"what(?: are| is|['’]?s| would be) (?:some|an? (?:\w+ )?(?:good|nice|easy|quick|cheap|fun|healthy))|best way",
    r"(?:what|where|how) to|looking for|(?:I|we)(?: need| want| would like|['’]d like) (?:an?|some\w*|to)",
    r"(?:^|(?<=[.,:!?] ))(?:please )?(?:suggest|recommend|write|draft|plan|make|create|explain|book|find|build|give me"
    r"|pick|choose|propose|organi[sz]e|prepare|put together|set up|add|fix|design|translate)",
)
WHEN = _any(r"^when|(?:what|which) (?:date|day|month|year)|how long")
_NOWADAYS = r"current(?:ly)?|latest|(?:right )?now|still|these days|so far"
PRESENT_STATE = _any(
    _NOWADAYS,
    r"recently|any ?more",
    r"^(?:what|who|where)(?: \w+)?(?: is| are|['’]s) (?:my|our|the)",
    r"^(?:what|where|which)(?: \w+)? (?:do|am) (?:I|we)",
    r"^how (?:many|much) .{0,80}\b(?:have|has|do|does|is|are|am)",
)

OF_THE_ASSISTANT = _any(
    r"(?:did|have|had) you",
    r"you(?:['’]ve| have| had)?(?: \w+ly| once| just)? (?:\w+ed(?<!need)|said|told|gave|wrote|sent|made|came up)",
    r"your (?:\w+ )?(?:advice|answer|reply|recommendations?|suggestions?|explanation|tips?|list|plan|idea)",
    r"assistant(?:['’]s| say| said| \w+ed| recommend| suggest)",
    # How something was done, or why, is mostly in the reply that the user acted on.
    r"^(?:how|why) (?:did|have) (?:I|we|my|our)",
    r"^what (?:steps|approach|plan|strateg(?:y|ies)|advice|options) (?:did|have|was|were)",
)
OF_THE_PAST = _any(r"did|didn['’]t|was|were|had|remind me|remember|again")
OF_ONESELF = _any(r"I|me|my|we|us|our")
OF_THE_MEMORY = _any(r"my (?:(?:first|last) message|preferences|instructions)|what instructions|this document")
_KNOWN = r"(?:know|remember|recall|learn(?:ed|t)|have|(?:got|stored|saved|gathered|noted))(?: \w+){0,2}?"
_ME = r"(?:about|of|on) (?:me|myself)"
# For the whole of a question: "What do you know about my car?" has a subject, and "What did Bob say about me?" another.
ABOUT_ME = re.compile(
    r"\W*(?:(?:hi|hey|ok(?:ay)?|so|please|can|could|would|you|just|now|remind me)\W+)*(?:"
    rf"(?:[\w'’]+ ){{0,5}}?(?:you(?:['’]ve| have| already| still| actually| really)* {_KNOWN}"
    rf"|I(?:['’]ve| have)? (?:told you|tell you|said|shared)(?: with you)?) {_ME}"
    r"|(?:tell|give|show|list|write|draft)(?: me)?(?: (?:an?|some|the|all|few|short|quick|little|bit|something"
    r"|everything"
    rf"|facts|things|summary|overview|bio(?:graphy)?|profile|description))* {_ME}"
    r"|(?:(?:do you (?:know|remember)|tell me) )?who (?:I am|am I)(?: to you)?|do you (?:know|remember) me"
    r"|what am I like"
    r"|what (?:kind|sort|type) of (?:a )?person am I|(?:how would you )?(?:describe|introduce|summari[sz]e) "
    r"(?:me|myself)"
    r"|(?:(?:what(?:['’]s| is| are)(?: in)?|show(?: me)?|list|summari[sz]e|tell me|give me) )?(?:all )?my "
    r"(?:user |personal )?(?:profile|preferences|(?:standing )?instructions)"
    r")(?:,? (?:so far|by now|as a person|personally|please|again|overall|already|in (?:a few|\w+) \w+"
    r"|from our (?:\w+ )?(?:chats|conversations)))*\W*",
    re.IGNORECASE,
)
OWNED = _any(r"my|our")
PRONOUN = _any(r"it|its|they|them|their|he|him|his|she|hers?|ones?|mine")
POINTS_BACK = _any(r"that|this|th[eo]se|there|then|same|else|other")
BY_POSITION = _any(
    rf"{_NOT_OWNED}(?:first|second|third|fourth|fifth|sixth|seventh|last|final|middle|former|latter|\d(?:st|nd|rd|th))",
    r"next one|other one|one (?:after|before)",
    r"(?:number|option|step|item|point|no\.) ?(?:\d|one|two|three|four|five|six|[a-e])",
)
OF_WORK = _any(r"work(?:ed|ing)?|doing|changed?|project|repo(?:sitory)?|folder|codebase")
NEXT_TURN = _any(rf"(?:{_SAID}|do|happened|came|come) (?:right |just |next )?(after|before)")

# Words about the asking and the conversation, which say nothing of the subject.
_FRAMING = (
    r"(?:can|could|would) you(?: please)?(?: (?:give|tell|show|provide|remind|help)(?: me)?| list| share)?",
    r"(?:walk|take) me through|remind me|do you (?:remember|recall|know)|please",
    rf"(?:did|have) (?:I|we|you) (?:ever )?{_SAID}|have I ever",
    r"(?:I|we)(?:['’]ve| have)?(?: first)? (?:mentioned|said|brought up|discussed|talked about|covered)",
    r"(?:throughout|across|during|over|in|from|based on) (?:all )?(?:our|my|these) "
    r"(?:conversation|chat|discussion|session)s?",
    rf"in {_NUMBER} (?:bullet point|bullet|line|sentence|word)s?",
)
FRAME = _any(*_FRAMING)
OVERVIEW_FRAME = _any(
    *_FRAMING,
    rf"{_NOT_OWNED}(?:in )?(?:the |what |which |chronological )?(?:order|sequence)(?: in which)?",
    r"chronologically|timeline of",
    rf"summar(?:y|i[sz]e)|recap|overview|rundown|sum up|catch me up|{_NOT_OWNED}list",
    r"brief|quick|short|simple|clear|detailed|thorough|complete|comprehensive|full|overall|key|main|including",
    r"things|conversations?|discussions?|everything",
    r"evolved?|develop(?:ed)?|progress(?:ed)?|over time|so far|along the way",
)
STATE_FRAME = _any(*_FRAMING, _NOWADAYS)
TIME_FRAME = _any(*_FRAMING, rf"{_HOW_LONG}(?: (?:passed|elapsed|were there|are there|do I have))?")
SUM_FRAME = _any(*_FRAMING, r"how many different|in total|altogether|combined|compare")

VAGUE_WORDS = (
    "all anything chat conversation discuss during everything happen history know remember say talk up us went "
    "document first give given instruction last message preference recent said thing time told done get got"
)
LEADING = re.compile(r"\A(?:\W|\b(?:a|an|the|of|how|what|which|when|did|do|me|about|on|each|and|that|to)\b)*+", re.I)
PART_BREAK = re.compile(r"[,;:?.]\s|\b(?:and|or|between|after|before|versus|vs|by the time|until|since)\b", re.I)
# A word that follows one of these, directly or after one more word, is a thing and not a name: "the gas bill".
DETERMINER = r"\b(?:the|an?|my|our|your|his|her|their|this|that|these|those|which|each|every|any|some|no)"
