"""Made-up files with a fresh word in the middle of a sentence in every field whose text should be stored."""

import io
import zipfile
from collections.abc import Callable
from email.message import EmailMessage
from pathlib import Path

Word = Callable[[], str]

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NAMESPACES = (
    f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{_OFFICE}" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"'
)


def pdf_of(*pages, annotations=(), info="", trailer=""):
    """Each page is a list of lines, or drawing commands. The annotations go on the first."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Courier>>"
    marks = " ".join(f"{4 + 2 * len(pages) + n} 0 R" for n in range(len(annotations)))
    fields = " ".join(f"{4 + 2 * len(pages) + n} 0 R" for n, each in enumerate(annotations) if "/Widget" in each)
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{fields}]>>>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]/Resources<</Font<</F {font}>>>>>>",
        f"<<{info}>>",
    ]
    for n, page in enumerate(pages):
        drawn = (
            page if isinstance(page, str) else f"BT/F 10 Tf 12 TL 50 750 Td {''.join(f'({x})Tj T* ' for x in page)}ET"
        )
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {5 + 2 * n} 0 R/Annots[{'' if n else marks}]>>")
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    objects += [f"<</Type/Annot/Rect[0 0 99 20]{each}>>" for each in annotations]
    body, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    return f"{body}xref\n0 {len(objects) + 1}\n{table}{end}".encode("latin-1")


def docx_of(body, core="", prologue="", **parts):
    """`parts` holds the XML inside each further part, by its kind."""
    links = "".join(f'<Relationship Id="{kind}" Type="{_OFFICE}/{kind}" Target="{kind}.xml"/>' for kind in parts)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f"{prologue}<w:document {_NAMESPACES}><w:body>{body}</w:body></w:document>"
        )
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        archive.writestr("docProps/core.xml", f"<coreProperties>{core}</coreProperties>")
        for kind, xml in parts.items():
            archive.writestr(f"word/{kind}.xml", f"<w:{kind} {_NAMESPACES}>{xml}</w:{kind}>")
    return packed.getvalue()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, settings=""):
    return f"<w:p><w:pPr>{settings}</w:pPr>{text if text.startswith('<') else run(text)}</w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{cell}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def _saved(path: Path, content: str | bytes) -> Path:
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _sentences(word: Word) -> Word:
    return lambda: f"We saw {word()} there."


def mail(folder: Path, word: Word) -> Path:
    said = _sentences(word)

    def letter(number, text, subject, **options):
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = "Ada <ada@example.org>", "bo@example.org", subject
        message["Date"], message["Message-ID"] = f"{number} Mar 2024 09:00 +0100", f"<{number}@example.org>"
        message.set_content(text, **options)
        return message

    question = said()
    first = letter(1, f"{question}\n\nFrom here {said()}\n\n> {said()}\n\n-- \n{said()}", said(), cte="base64")
    first.add_attachment(said(), filename="notes.txt")
    first.add_attachment(said().encode(), "application", "x-unknown", filename="notes.xyz")
    first.add_attachment(pdf_of([said()]), "application", "pdf", filename="lease.pdf")
    first.add_attachment(docx_of(paragraph(said())), "application", "octet-stream", filename="lease.docx")
    first.add_attachment(letter(2, said(), said()))
    text = f"{said()}\n\nOn 1 Mar 2024, Ada wrote:\n> {question}\n\n{said()}\n\n> {said()}"
    reply = letter(3, text, f"Re: {said()}", cte="quoted-printable")
    reply["In-Reply-To"] = first["Message-ID"]
    page = letter(
        4, f"<p>We <b>saw {word()}</b> there.<img alt='{said()}'><blockquote>{said()}", said(), subtype="html"
    )
    text = f"{said()}\n\n---------- Forwarded message ---------\nFrom: Cy\nDate: 1 March\nSubject: {said()}\n\n{said()}"
    letters = (letter(5, text, f"Fwd: {said()}"), page, reply, first)
    return _saved(
        folder / "planted.mbox", b"".join(b"From - Fri Mar  1 09:00:00 2024\n%b\n" % each for each in letters)
    )


def pdf(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    annotations = [f"/Subtype/{kind}/Contents({said()})" for kind in ("Text", "FreeText", "Highlight")]
    annotations += [f"/Subtype/Widget/FT/{kind}/T({kind})/V({said()})" for kind in ("Tx", "Ch")]
    return _saved(folder / "planted.pdf", pdf_of([said(), said()], [said()], annotations=annotations))


def docx(folder: Path, word: Word) -> Path:
    def said(settings=""):
        return paragraph(_sentences(word)(), settings)

    def inside(before, after):
        return paragraph(f"{run('We saw ')}{before}{run(word())}{after}{run(' there.')}")

    kinds = ("footnote", "endnote", "comment")
    body = [
        said('<w:pStyle w:val="Heading1"/>'),
        said('<w:numPr><w:numId w:val="1"/></w:numPr>'),
        table([said(), table([said()]) + said()]),
        *(
            inside(f"<w:{tag}>", f"</w:{tag}>")
            for tag in ("hyperlink", "ins", "moveTo", "smartTag", "fldSimple", "new")
        ),
        inside("<w:sdt><w:sdtContent>", "</w:sdtContent></w:sdt>"),
        f"<w:sdt><w:sdtContent>{said()}</w:sdtContent></w:sdt>",
        inside(f"<w:r><w:pict><w:txbxContent>{said()}</w:txbxContent></w:pict></w:r>", ""),
        inside(f'<w:r><w:drawing><wp:docPr descr="{_sentences(word)()}"/></w:drawing></w:r>', ""),
        *(inside("", f'<w:r><w:{kind}Reference w:id="1"/></w:r>') for kind in kinds),
    ]
    notes = {f"{kind}s": "".join(f'<w:{kind} w:id="{n}">{said()}</w:{kind}>' for n in (1, 2)) for kind in kinds}
    return _saved(folder / "planted.docx", docx_of("".join(body), header=said(), footer=said(), **notes))


def srt(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    cues = [f"{{\\an8}}{said()}\n{said()}", f"We <i>saw {word()}</i> there.\n\n{said()}", f"We saw <{word()}> there."]
    return _saved(
        folder / "planted.srt",
        "".join(f"{n}\n00:00:0{n},000 --> 00:00:09,000\n{cue}\n\n" for n, cue in enumerate(cues, 1)),
    )


def webvtt(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    cues = [f"<v Ada>{said()}\n<v Bo>{said()}", f"We <c.loud>saw {word()}</c> there.", f"We saw --> {word()} there."]
    return _saved(folder / "planted.vtt", "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:09.000\n{cue}\n\n" for cue in cues))


def html(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    tags = ("title", "h1", "p", "li", "pre", "blockquote", "figcaption", "summary", "button", "textarea", "x-new")
    page = "".join(f"<{tag}>{said()}</{tag}>\n" for tag in tags)
    page += f"<table><caption>{said()}<tr><td>{said()}</table><select><option>{said()}</select>"
    page += f"<p>We saw <a href=x>{word()}</a> there.<img alt='{said()}'><input value='{said()}'><svg><text>{said()}"
    return _saved(folder / "planted.html", page)


def markdown(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    front = f"---\ntitle: We saw #{word()} there.\n---\n"
    body = (
        f"# {said()}\n\n> {said()}\n\n![{said()}](a.png)\n\n<!-- {said()} -->\n\n```\n{said()}\n```\n\n[^1]: {said()}\n"
    )
    return _saved(folder / "planted.md", front + body)


def text(folder: Path, word: Word) -> Path:
    said = _sentences(word)
    return _saved(folder / "planted.txt", f"From: {said()}\n\n> {said()}\n\n<b>{said()}</b>\n")


PLANTERS: dict[str, Callable[[Path, Word], Path]] = {
    plant.__name__: plant for plant in (mail, pdf, docx, srt, webvtt, html, markdown, text)
}
