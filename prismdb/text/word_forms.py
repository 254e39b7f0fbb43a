"""Other ways in which a question's word is said, where stemming cannot know: "Did I buy…?" "I bought…"."""

from prismdb.text.english.words import IRREGULAR, STATES
from prismdb.text.terms import terms


def _phrases(*wordings: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(terms(wording)) for wording in wordings))


_FORMS = {form: forms for verb in IRREGULAR.split(",") for forms in [_phrases(*verb.split())] for form in forms}
_FORMS |= {terms(state)[0]: _phrases(state, *changes) for state, changes in STATES.items()}


def word_forms(term: str) -> tuple[str, ...]:
    """The term and its other forms, each a term or a phrase of terms."""
    return _FORMS.get(term, (term,))
