import sys
import zlib

import pytest

from prismdb.formats.documents import pdf
from prismdb.model.errors import InputError
from tests.formats.documents.planted import pdf_of

SCAN = "600 0 0 800 0 0 cm BI/W 1/H 1/BPC 8/CS/G ID x EI"
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"


def test_lines_become_sentences_and_pages_become_places(read):
    prose = ["The tenant pays the rent on the first of", "March, and keeps the garden and its sur-", "roundings tidy."]
    info = "/Title(The lease)/CreationDate(D:20240306093000+01'00')"
    [message] = read("lease", pdf_of([*prose, "", "Ada King", "Leeds"], [], ["Signed."], info=info)).messages
    assert message.content.split("\n\n") == [
        "The tenant pays the rent on the first of March, and keeps the garden and its surroundings tidy.",
        "Ada King\nLeeds",
        "Signed.",
        "",
    ]
    assert [place.label for place in message.places] == ["page 1", "page 3"]
    assert (message.metadata, message.timestamp.isoformat()) == ({"title": "The lease"}, "2024-03-06T09:30:00+01:00")


def test_a_hyphen_stays_where_the_document_spells_the_word_with_one(read):
    assert "a long-term let" in read("a.pdf", pdf_of(["It is long-term. We want a long-", "term let."])).texts[0]


def test_fields_and_comments_follow_their_page(read):
    marks = ["/Subtype/Widget/FT/Tx/T(f1)/TU(Tenant)/V(Ada)", "/Subtype/Text/T(Bo)/Contents(Too high.)"]
    [message] = read("a.pdf", pdf_of(["Rent"], annotations=marks, info="/Title(Microsoft Word - a.doc)")).messages
    assert (message.content, message.metadata) == ("Rent\n\nTenant: Ada\n\nBo: Too high.\n\n", {})


def test_a_scanned_page_among_others_is_counted(read):
    got = read("a.pdf", pdf_of(["Typed."], SCAN))
    assert (got.reasons, got.skips[0].where[-6:]) == (["scanned page"], "page 2")


@pytest.mark.parametrize(
    ("content", "error"),
    [(pdf_of(SCAN), "scanned"), (pdf_of(["a"], trailer=LOCK), "encrypted"), (pdf_of(["a"])[:60], "damaged")],
    ids=range(3),
)
def test_what_cannot_be_read_says_why_and_prints_nothing(read, capfd, content, error):
    with pytest.raises(InputError, match=f": {error}"):
        read("a.pdf", content)
    assert capfd.readouterr() == ("", "")


def test_without_the_extra_the_error_says_what_to_install(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(InputError, match="pip install 'pypdfium2"):
        read("a.pdf", pdf_of(["a"]))


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [("must", "not feed him.", "must not feed him."), ("sur-", "renders.", "surrenders."), ("is", "Bo.", "is Bo.")],
)
def test_a_sentence_that_crosses_a_page_break_is_whole_on_its_first_page(read, end, start, whole):
    texts = f"It is agreed. The tenant of the flat {end}", f"{start} Rent is due."
    pages = (["The lease", "", "", text, "", "", f"Page {number}"] for number, text in enumerate(texts, 1))
    [message] = read("a.pdf", pdf_of(*pages)).messages
    cut = message.places[1].offset
    assert message.content[:cut] == f"The lease\n\nIt is agreed. The tenant of the flat {whole}\n\nPage 1\n\n"
    assert message.content[cut:] == "The lease\n\nRent is due.\n\nPage 2\n\n"


def test_pages_that_only_lack_full_stops_stay_apart(read):
    pages = ["A heading that is long enough to be prose"], ["The rent is due."], ["a list"], ["of words."]
    assert len(read("a.pdf", pdf_of(*pages)).messages[0].places) == 4


def test_bookmarks_are_kept_unless_they_repeat_a_heading(read):
    marks = ["/Subtype/Link/First 7 0 R", "/Subtype/Link/Title(Rent)/Next 8 0 R", "/Subtype/Link/Title(Ask Bo)"]
    content = pdf_of(["Rent"], annotations=marks).replace(b"/AcroForm<</Fields[]>>", b"/Outlines 6 0 R".ljust(22))
    [message] = read("a.pdf", content).messages
    assert (message.content, message.places[-1].label) == ("Rent\n\nAsk Bo", "bookmarks")


@pytest.mark.parametrize("layers", [1, 2])
def test_streams_that_expand_too_far_are_refused(read, monkeypatch, layers):
    def packed(spaces):
        stream = b" " * spaces + b"BT/F 10 Tf 50 750 Td (Rent)Tj ET"
        for _ in range(layers):
            stream = zlib.compress(stream, 1)
        return pdf_of(stream.decode("latin-1")).replace(b"<</Length", b"<</Filter[%b]/Length" % (b"/Fl" * layers))

    monkeypatch.setattr(pdf, "MEMORY_BYTES", 2**26)
    assert read("a.pdf", packed(2**20)).texts == ["Rent\n\n"]
    with pytest.raises(InputError, match="expands past"):
        read("a.pdf", packed(2**26))
