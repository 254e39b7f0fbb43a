import pytest

from prismdb.text.terms import Analyzer, keywords, terms


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Deploying", "deployed"),
        ("Café Zürich", "cafe zurich"),
        ("cafe\u0301", "café"),
        ("STRASSE", "Straße"),
        ("ＡＢＣ１２", "abc12"),
        ("Ёлка", "елка"),
        ("Łódź", "lodz"),
        ("\x1b[1;31mERROR\x1b[0m", "error"),
        ("user_id", "user id"),
        ("don’t", "don't"),
    ],
)
def test_spellings_of_a_word_share_their_terms(written, asked):
    assert terms(written) == terms(asked) != []


@pytest.mark.parametrize(
    ("text", "word"), [("外币汇率换算", "汇率"), ("私の猫です", "猫"), ("서울에서", "서울"), ("ผมชอบกาแฟ", "กาแฟ")]
)
def test_a_word_is_found_in_text_without_spaces(text, word):
    assert f" {' '.join(terms(word))} " in f" {' '.join(terms(text))} "


def test_vowel_signs_stay_in_their_word():
    assert terms("भाषा") == ["भाष"]


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Казани", "Казань"),
        ("новой", "новый"),
        ("ресторане", "ресторан"),
        ("Иванова", "Иванов"),
        ("школі", "школа"),
        ("Αθήνας", "Αθήνα"),
        ("الكتاب", "كتاب"),
        ("والفندق", "فندق"),
        ("سيارتي", "السيارة"),
        ("בבית", "בית"),
        ("किताबें", "किताब"),
        ("घरों", "घर"),
        ("புத்தகங்கள்", "புத்தகம்"),
    ],
)
def test_other_scripts_match_their_inflected_forms(written, asked):
    assert set(terms(written)) >= set(terms(asked)) != set()


def test_languages_named_with_signs_differ():
    assert len({*terms("C"), *terms("C++"), *terms("c#")}) == 3


def test_keywords_drop_stop_words_unless_nothing_else_is_left():
    assert keywords("What is the deadline of the deadline?") == terms("deadline")
    assert keywords("to be") == ["to", "be"]


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("es", "información informacion informaciones"),
        ("es", "García Garcia"),
        ("fr", "université universite universités"),
        ("fr", "mangé manger mangées mange"),
        ("pt", "informação informacao informações"),
        ("pt", "São Sao"),
        ("de", "Häuser Hauser Haus"),
    ],
)
def test_a_languages_stems_hold_with_accents_and_without(language, forms):
    assert len(set(Analyzer.of(language).terms(forms))) == 1
