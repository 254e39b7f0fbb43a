import pytest

from prismdb.formats.documents.shapes import OLD_OFFICE
from prismdb.model.errors import InputError
from tests.formats.documents.planted import docx_of, paragraph, run, table


def test_translated_and_derived_heading_styles_give_places(read):
    styles = '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    styles += '<w:style w:styleId="Mine"><w:basedOn w:val="berschrift1"/></w:style>'
    body = paragraph("Lease", '<w:pStyle w:val="Mine"/>') + paragraph("Rent", '<w:outlineLvl w:val="1"/>')
    core = "<title>Flat</title><created>2024-03-06T09:30:00Z</created>"
    [message] = read("lease", docx_of(body, core, styles=styles, header=paragraph("Draft"))).messages
    assert [place.label for place in message.places] == ["Lease", "Lease > Rent", "header"]
    assert (message.metadata, message.timestamp.day) == ({"title": "Flat"}, 6)


def test_nothing_interrupts_a_sentence_and_deletions_are_counted(read):
    box = f"<w:txbxContent>{paragraph('Boxed.')}</w:txbxContent>"
    pieces = [
        run("Do "),
        f"<w:del><w:r><w:delText>always</w:delText></w:r></w:del><w:ins>{run('not')}</w:ins>",
        '<w:r><w:commentReference w:id="0"/></w:r>',
        f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>",
        run(" feed him."),
    ]
    comments = f'<w:comment w:id="0" w:author="Bo">{paragraph("Why?")}</w:comment>'
    got = read("a.docx", docx_of(paragraph("".join(pieces)), comments=comments))
    assert (got.texts, got.reasons) == (["Do not feed him.\n\nComment by Bo: Why?\n\nBoxed.\n\n"], ["tracked deletion"])


def test_tables_have_a_row_a_line(read):
    body = table([paragraph("a"), paragraph("b") + paragraph("c")], [paragraph(""), table([paragraph("d")])])
    assert read("a.docx", docx_of(body)).texts == ["a\tb c\n\td\n\n"]


def test_items_are_numbered_as_word_shows_them(read):
    level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'.format
    numbering = f'<w:abstractNum w:abstractNumId="0">{level(0, "decimal", "%1.")}{level(1, "lowerRoman", "%1(%2)")}'
    numbering += '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    items = (paragraph("x", f'<w:numPr><w:ilvl w:val="{n}"/><w:numId w:val="1"/></w:numPr>') for n in (0, 1, 1, 0, 1))
    [text] = read("a.docx", docx_of("".join(items), numbering=numbering)).texts
    assert text.split()[::2] == ["1.", "1(i)", "1(ii)", "2.", "2(i)"]


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: OLD_OFFICE + bytes(600), "save it as .docx"),
        (lambda: OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "needs a password"),
        (lambda: docx_of(paragraph("a"))[:200], "damaged Word"),
        (lambda: docx_of("<w:p>"), "damaged Word"),
        (lambda: docx_of(paragraph("&a;"), prologue='<!DOCTYPE d [<!ENTITY a "b">]>'), "XML entities"),
        (lambda: docx_of("<w:p>" * 300), "nested too deeply"),
        (lambda: docx_of(" " * 17 * 2**20), "too large"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_says_why(read, make, error):
    with pytest.raises(InputError, match=error):
        read("a.docx", make())
