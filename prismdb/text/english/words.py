"""Lists of words, as they are written. Those who use them turn them into terms."""

import re

STOP_WORDS = (
    "a about am an and any are as at be been but by can could d did do does for from had has have he her him his "
    "how i if in into is it its ll m me my of on or our re s she should so some t than that the their them then "
    "there these they this those to ve was we were what when where which who whom why will with would you your"
)
# With the stop words, these tell English from other languages, whose stop words many of them are too.
COMMON_WORDS = (
    "after all also dont even ever get go good got im just know like make more need new no not now off once "
    "one only out over till u under up want way whats "
    "ad ate bin car care come den die dog door end era hat hay ill man men met mine most per "
    "pour sea sit son van war"
)
FIRST_PERSON = "I me my we our"
SECOND_PERSON = "you your"
LASTING = "always never every only usually since ever anymore daily strictly"
NEGATIONS = "no not never t cannot nothing without dont cant wont"
ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Jr", "Sr", "vs", "approx", "Fig", "e.g", "i.e")

# The forms of one word, up to each comma.
IRREGULAR = (
    "become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, "
    "choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven, eat ate eaten, feel felt, "
    "find found, fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone, "
    "grow grew grown, hear heard, hold held, keep kept, leave left, lend lent, lose lost, make made, meet met, "
    "pay paid, ride rode, run ran, see saw seen, sell sold, send sent, sing sang, sleep slept, speak spoke spoken, "
    "spend spent, swim swam, take took taken, teach taught, think thought, wear wore worn, win won, "
    "write wrote written, child children kid"
)
# A state is often told as the change that led to it.
STATES = {
    "live": ("moved to", "moved back to", "relocated", "based in", "settled in"),
    "work": ("job", "started at", "employer"),
    "job": ("work as", "work at", "work for", "started at"),
    "employer": ("work at", "work for", "started at", "job at"),
    "age": ("years old",),
    "use": ("switched to", "migrated to"),
}

AFTER_A_NAME = r"['’]s | and I\b| (?:is|was|has|will|said|told|met|lives|works|[a-z]{2,12}ed)\b"
# Words that start with a capital, and name no one.
NOT_NAMES = re.compile(
    r"it|this|that|there|here|he|she|we|they|you|what|who|which|let|how|where|when|the|my|our|your|ok"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|tomorrow"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
)

STEMMER = "english"  # tantivy's name for it
# A word for each of the stemmer's rules and exceptions, with those that its releases have treated differently.
STEMMER_SAMPLE = (
    "caresses ponies ties cats agreed plastered motoring hopping filing happy skies dying news conditional relational "
    "valency digitizer radically differently analogously organization operator feudalism decisiveness hopefulness "
    "formality sensitivity sensibility biology biologist fully carelessly triplicate formative electrical goodness "
    "revival allowance inference airliner adjustable defensible irritant replacement dependent adoption activate "
    "effective probate cease controlling generously communities arsenal pasted universal university lateral "
    "emergency organic evening added erring inning exceeding international"
)
