import base64
import zipfile

import pytest

from prismdb.formats.mail import mailbox
from prismdb.model.errors import InputError
from prismdb.model.message import Former

ASKED = "Can we meet on Friday?\n\nAnd who brings the keys?"
QUESTIONS = ASKED.split("\n\n")
OUTLOOK = "________________________________\nFrom: Ada\nSent: Friday, March 1, 2024 9:00\nTo: Bo\nSubject: Plans\n\n"


def mail(day, body, *headers, to=None, subject=None):
    """The mail of that day of March, which may reply `to` another."""
    fields = [*headers, "From: Ada King <ada@example.org>", "To: bo@example.org", f"Message-ID: <{day}@example.org>"]
    fields += [f"Date: {day} Mar 2024 09:00 -0800", f"Subject: {subject or ('Re: Plans' if to else 'Plans')}"]
    fields += [f"In-Reply-To: <{to}@example.org>"] if to else []
    return "\n".join([*fields, "", body, ""])


def mbox(*mails):
    return "".join(f"From 17@xxx Fri Mar 01 17:00:00 +0000 2024\n{each}\n" for each in mails)


def multipart(kind, *parts):
    return "".join(f"--b\n{part}\n" for part in parts) + "--b--", f"Content-Type: multipart/{kind}; boundary=b"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_mail_is_known_by_its_shape_and_has_a_speaker_a_time_and_a_title(read, tmp_path, encoding):
    got = read("saved.txt", mail(1, "Très bien.").replace("\n", "\r\n").encode(encoding))
    [message] = got.messages
    assert (got.turns, message.name, message.id) == ([("user", "Plans\n\nTrès bien.")], "Ada King", "1@example.org")
    assert (message.timestamp.isoformat(), message.metadata["to"]) == ("2024-03-01T09:00:00-08:00", ["bo@example.org"])
    assert (got.remarks[0].title, message.formerly) == ("Plans", Former(str(tmp_path / "saved.txt"), "document"))


@pytest.mark.parametrize(
    "text", ["From: Ada\nTo: Bo\nDate: 1 March 2024\n\nMemo.", "From the start\nFrom: a@b.c\nTo: d"]
)
def test_a_note_that_starts_like_a_mail_is_a_note(read, text):
    assert read("n.txt", text).turns == [("document", text)]


def test_a_thread_has_one_name_and_runs_oldest_first_whatever_carries_it(read, write, tmp_path):
    mails = [mail(3, "Three.\n\n> Two.", to=2), mail(2, "Two.", to=1), mail(1, "One.")]
    whole = read("all.mbox", mbox(*mails))
    with zipfile.ZipFile(tmp_path / "takeout.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Mail/all.mbox", mbox(*mails))
    for number, each in enumerate(mails):
        write(f"folder/{number}.eml", each)
    folder, late = read(tmp_path / "folder"), read("late.eml", mail(9, "x", "References: <1@example.org>", to=8))
    assert (
        whole.texts == read(tmp_path / "takeout.zip").texts == folder.texts[::-1] == ["Plans\n\nOne.", "Two.", "Three."]
    )
    assert len({*whole.sources, *folder.sources, *late.sources}) == 1


def test_gmail_joins_threads_and_marks_what_is_unwanted(read):
    mails = [mail(day, f"Day {day}.", "X-GM-THRID: 7") for day in (2, 1)]
    got = read("a.mbox", mbox(*mails, mail(3, "Buy!", "X-Gmail-Labels: Unread,Spam")))
    assert (len(got.sources), len(set(got.sources)), got.reasons) == (2, 1, ["spam or trash"])


def test_mails_that_name_each_other_are_one_thread(read):
    assert len(set(read("a.mbox", mbox(mail(1, "a", to=2), mail(2, "b", to=1), mail(3, "c", to=3))).sources)) == 2


def test_a_mail_without_an_id_gets_the_same_one_in_any_file(read):
    text = mail(1, "From me.").replace("Message-ID", "X-Other")
    exported = mbox("X-Gmail-Labels: Inbox\n" + text.replace("From me", ">From me"), mail(2, "Other."))
    assert read("a.eml", text.replace("\n", "\r\n")).messages[0].id == read("a.mbox", exported).messages[1].id


def test_only_an_envelope_starts_a_mail_wherever_a_chunk_ends(read, monkeypatch):
    monkeypatch.setattr(mailbox, "_CHUNK_BYTES", 7)
    body = "a\n\nFrom Mon 4 March at 10:30 on\nPlace: here\nTime: then\n\n>From me"
    assert read("a", mbox(mail(2, body), mail(1, "b"))).texts == ["Plans\n\n" + body.replace(">", ""), "Plans\n\nb"]


@pytest.mark.parametrize(
    ("kind", "encoding", "body"),
    [
        ("plain; charset=utf-8", "base64 ", base64.b64encode("It’s a café.".encode()).decode()),
        ("plain; charset=iso-8859-1", "quoted-printable", "It=92s a c=\naf=E9."),
        ("plain; charset=iso-8859-1", "8bit", "It’s a café."),
        ("plain; charset=x-unknown", "quoted-printable", "It=92s a caf=E9."),
        ("plain; format=flowed; delsp=yes", "8bit", "It’s a ca \nfé."),
        ("html", "7bit", "<style>p {}</style><p>It&rsquo;s a <b>caf&eacute;</b>."),
    ],
)
def test_bodies_and_headers_are_decoded(read, kind, encoding, body):
    headers = f"Content-Type: text/{kind}", f"Content-Transfer-Encoding: {encoding}", "From: Zoë, B <z@example.org>"
    text = mail(1, body, *headers, subject="=?utf-8?q?Caf=C3?=\n =?utf-8?b?qQ==?= à deux").replace("From: Ada", "X: ")
    [message] = read("a.eml", text).messages
    assert (message.content, message.name) == ("Café à deux\n\nIt’s a café.", "Zoë, B")


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (
            "plain",
            "Yes.\n\nOn Fri, 1 Mar 2024 at 09:00, Ada <\nada@example.org> wrote:\n\n> Can we meet\n> on Friday?\n\nMe.",
        ),
        ("plain", "Am 01.03.24 um 09:00 schrieb Ada:\n> Can we meet on Friday?\nYes.\n> And who brings the keys?\nMe."),
        ("plain", f"Yes.\n\nMe.\n\n{OUTLOOK}{ASKED}"),
        ("html", "Yes.<blockquote type=cite>On 1 Mar 2024, Ada wrote:<p>Can we meet on Friday?</blockquote>Me."),
        ("html", "<p>Yes.<p>Me.<hr><b>Von:</b> Ada<br><b>Gesendet:</b> 1.3.<br><b>An:</b> Bo<p>Can we meet on Friday?"),
    ],
    ids=["Gmail", "inline", "Outlook", "Apple Mail", "Outlook in HTML"],
)
def test_quotes_are_counted_and_not_stored_again(read, kind, body):
    reply = mail(2, body, f"Content-Type: text/{kind}", to=1)
    both, alone = read("a.mbox", mbox(reply, mail(1, ASKED))), read("a.eml", reply)
    assert both.texts[1:] == alone.texts[1:] == ["Yes.\n\nMe."]
    assert (both.reasons, alone.reasons) == (["quoted earlier mail"], [])
    assert (alone.messages[0].role, alone.messages[0].id) == ("document", "1@example.org")
    assert "Can we meet" in alone.texts[0] and "Yes." not in alone.texts[0]


def stored(db):
    return [(row["role"], row["text"]) for row in db.query("SELECT role, text FROM messages")]


@pytest.mark.parametrize("in_one_import", [False, True])
def test_a_quote_stands_in_for_its_mail_until_that_comes(db, write, in_one_import):
    inbox = write("all/inbox.mbox", mbox(mail(1, "One."), mail(3, "Three.\n\n> Two.\n>\n>> One.", to=2)))
    sent = write("all/sent.mbox", mbox(mail(2, "Two.\n\n> One.", to=1), mail(4, "Four.\n\n> Three.", to=3)))
    if not in_one_import:
        db.add_file(inbox)
        assert ("document", "> Two.\n\n>> One.") in stored(db)
        db.add_file(sent)
    db.add_file(inbox.parent)
    assert sorted(stored(db)) == [("user", text) for text in ("Four.", "Plans\n\nOne.", "Three.", "Two.")]
    again = db.add_file(inbox.parent, revive=True)
    assert (again.added, again.revised) == (0, 0)


def test_the_replies_to_an_absent_mail_share_one_stand_in_which_goes_with_that_mail(db, write, tmp_path):
    parent, quoted = write("1.eml", mail(1, ASKED)), enumerate([*QUESTIONS, QUESTIONS[0]], 2)
    replies = [write(f"{day}.eml", mail(day, f"Yes.\n\n> {line}", to=1)) for day, line in quoted]
    counts = [(report.added, report.revised) for report in map(db.add_file, replies * 2)]
    assert counts == [(2, 0), (1, 1), (1, 0), *[(0, 0)] * 3]
    assert [text for role, text in stored(db) if role == "document"] == [f"> {QUESTIONS[0]}\n\n> {QUESTIONS[1]}"]
    [pointer] = db.add_file(parent).pointers
    db.forget(source=pointer.source, message=pointer.message)
    db.export(tmp_path / "all.jsonl")
    assert stored(db) == [("user", "Yes.")] * 3 and "keys" not in (tmp_path / "all.jsonl").read_text()


@pytest.mark.parametrize(
    "history",
    [
        "On 2 March 2024, Ada wrote:\n> Two.\n>\n> On 1 March 2024, Bo wrote:\n>> Code 4711.",
        "> On 2 March 2024, Ada wrote:\n>\n> Two.\n>\n>> On 1 March 2024, Bo wrote:\n>>\n>> Code 4711.",
        f"{OUTLOOK}Two.\n\n{OUTLOOK}Code 4711.",
        f"{OUTLOOK}Two.\n\nOn 1 March 2024, Bo wrote:\n> Code 4711.",
    ],
)
@pytest.mark.parametrize("steps", ["first forget reply", "first reply forget", "reply first forget"])
def test_a_forgotten_mail_is_not_left_in_the_quote_of_a_later_one(db, write, history, steps):
    files = {
        "first": write("a/1.eml", mail(1, "Code 4711.")),
        "reply": write("b/3.eml", mail(3, f"Three.\n\n{history}", "References: <1@example.org> <2@example.org>", to=2)),
    }
    for step in steps.split():
        db.add_file(files[step]) if step in files else db.forget(source=db.sources()[0], message="1@example.org")
    [(_, quote), reply] = stored(db)
    assert quote.endswith("Two.") and "4711" not in quote and reply == ("user", "Three.")


def test_a_forgotten_reply_adds_no_second_quote(db, write):
    reply = db.add_file(file := write("2.eml", mail(2, "Two.\n\n> One.", to=1))).pointers[-1]
    db.forget(source=reply.source, message=reply.message)
    db.add_file(file)
    assert stored(db) == [("document", "> One.")]


def test_the_quotes_in_a_forgotten_raw_copy_stay_out(db, write):
    file = write("2.eml", mail(2, "Two.\n\n> One.", to=1))
    db.forget_source(db.add_file(file, format="text").pointers[0].source)
    assert db.add_file(file).added == 0


def test_a_quote_does_not_revise_a_mail_that_has_no_sender(db, write):
    db.add_file(write("a/1.eml", mail(1, "One.").replace("From:", "X-From:")))
    db.add_file(write("b/2.eml", mail(2, "Two.\n\n> One, reworded.", to=1)))
    assert stored(db) == [("user", "Plans\n\nOne."), ("user", "Two.")]


@pytest.mark.parametrize("source", [None, "plans"])
def test_a_quote_never_replaces_its_mail(db, write, source):
    db.add_file(write("a/1.eml", mail(1, "One.")), source=source)
    db.add_file(write("b/2.eml", mail(2, "Two.\n\n> One.", to=1)), source=source)
    assert stored(db) == [("user", "Plans\n\nOne."), ("user", "Two.")]


def test_a_forgotten_mail_does_not_come_back_as_a_quote(db, write):
    db.forget_source(db.add_file(write("a/1.eml", mail(1, "One."))).pointers[0].source)
    db.add_file(write("b/2.eml", mail(2, "Two.\n\n> One.", to=1)))
    assert stored(db) == [("user", "Two.")]


@pytest.mark.parametrize("step", [1, -1])
def test_a_mail_that_names_only_its_parent_is_stored_once_in_its_thread(db, write, step):
    mails = [mail(1, "One."), mail(2, "Two.", to=1), mail(3, "Three.", to=2)]
    for file in [write("a/all.mbox", mbox(*mails)), write("b/3.eml", mails[2])][::step]:
        db.add_file(file)
    db.add_file(write("c/4.eml", mail(4, "Four.", to=3)))
    assert (len(db.sources()), len(stored(db))) == (1, 4)


def test_an_answer_typed_into_a_quote_is_kept_with_its_paragraph(read):
    reply = mail(2, f"See below.\n\n{OUTLOOK}{ASKED} Me.", to=1)
    text = read("a.mbox", mbox(reply, mail(1, ASKED))).texts[1]
    assert text == f"See below.\n\n{OUTLOOK}And who brings the keys? Me."


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("FW: Plans", f"See.\n\n{OUTLOOK}{ASKED}"),
        ("Re: Plans", "See.\n\nBegin forwarded message:\n\n> From: Cy\n>\n> I have the keys."),
        ("Re: Plans", "Call me if the dose is\n> 5 mg a day."),
    ],
)
def test_what_is_no_quote_of_the_thread_is_kept(read, subject, body):
    got = read("a.eml", mail(2, body, to=1, subject=subject))
    assert (got.texts, got.skips) == ([body], [])


def test_the_fuller_of_two_versions_is_stored(read):
    got = read("a.eml", mail(1, *multipart("alternative", "\nUse HTML.", "Content-Type: text/html\n\nWe meet at six.")))
    assert (got.texts, got.reasons) == (["Plans\n\nWe meet at six."], ["shorter version of a mail's text"])


def test_attachments_are_read_or_named(read):
    parts = ["\nSee.", "Content-Type: text/plain; name=Zoë.txt\n\nKeys.", "Content-Type: image/png; name=a.png\n\nx"]
    got = read("a.eml", mail(2, *multipart("mixed", *parts, f"Content-Type: message/rfc822\n\n{mail(1, 'Old.')}")))
    assert got.turns == [("user", "Plans\n\nOld."), ("user", "Plans\n\nSee."), ("document", "Keys.")]
    assert [each.timestamp.day for each in got.messages] == [1, 2, 2]
    assert (got.messages[2].places[0].label, got.reasons) == ("Zoë.txt", ["attachment not read"])
    assert "a.png" in got.skips[0].where


def test_a_mail_that_is_damaged_or_past_a_limit_costs_only_itself(read):
    deep = mail(2, "Content-Type: message/rfc822\n\n" * 5000, "Content-Type: message/rfc822")
    damaged = mail(3, "x", "Content-Type: text/plain; name*=a; name*0=b")
    got = read("a.mbox", mbox(deep, damaged, mail(1, "Kept.")))
    assert (got.texts, got.reasons) == (["Plans\n\nKept."], ["damaged mail", "nested too deeply"])


def test_what_is_not_mail_is_refused(read):
    with pytest.raises(InputError, match="not mail"):
        read("a.eml", "Just words.")


@pytest.mark.parametrize(
    "body",
    [
        "The lease says:\n> No pets.\n\nRun this:\n\n>>> print(1)",
        "Booked.\n\nFrom: London\nTo: Paris\nDate: 4 May\n\nBring the passport.",
        f"My answers are inline.\n\n{OUTLOOK}{ASKED} I do.",
    ],
)
def test_a_reply_without_its_parent_keeps_its_own_words(read, body):
    got = read("a.eml", mail(2, body, to=1))
    assert (got.texts, got.skips) == ([body], [])


@pytest.mark.parametrize(
    "frame",
    [
        "From: Ada On Behalf Of The\nOffice\nSent: Friday\nTo: Bo\nSubject: Plans",
        "From: Ada\n\nDate: Friday\n\nTo: Bo\n\nSubject: Plans",
        "On Friday, 1 March 2024, 09:00, Ada <ada@example.org> wrote:",
    ],
)
def test_an_unmarked_quote_is_found_under_a_loose_frame(read, frame):
    assert read("a.mbox", mbox(mail(1, ASKED), mail(2, f"Yes.\n\n{frame}\n\n{ASKED}", to=1))).texts[1] == "Yes."


@pytest.mark.parametrize("answer", ["https://example.org/keys", "👍"])
def test_a_link_or_an_emoji_typed_into_a_quote_is_kept(read, answer):
    asked = f"{ASKED}\n\nhttps://example.org/map"
    got = read("a.mbox", mbox(mail(1, asked), mail(2, f"Here.\n\n{OUTLOOK}{asked}\n\n{answer}", to=1)))
    assert got.texts[1] == f"Here.\n\n{OUTLOOK}{answer}"


def test_a_reply_that_names_no_parent_follows_its_subject_among_the_same_people(read, write, tmp_path):
    mails = [mail(1, ASKED), mail(2, "Yes.\n\n> Can we meet on Friday?", subject="RE: Plans")]
    mails += [mail(3, "Other.", "Cc: cy@example.org", subject="Re: Plans"), mail(4, "New.")]
    for number, each in enumerate(mails):
        write(f"folder/{number}.eml", each)
    whole, folder = read("a.mbox", mbox(*mails)), read(tmp_path / "folder")
    assert [folder.sources.index(source) for source in folder.sources] == [0, 0, 2, 3]
    assert (sorted(whole.sources), whole.reasons) == (sorted(folder.sources), ["quoted earlier mail"])
    assert folder.reasons == whole.reasons


def test_a_mail_of_one_header_is_a_mail_of_its_own(read):
    assert sorted(read("a.mbox", mbox("Subject: A\n\nOne.\n", "From: Bo\n\nTwo.\n")).texts) == ["A\n\nOne.", "Two."]


def test_a_forgotten_thread_stays_out_whichever_mail_it_is_traced_to(db, write):
    mails = [mail(1, "One."), mail(2, "Two.", to=1), mail(3, "Three.", to=2)]
    files = [write("b/3.eml", mails[2]), write("a/all.mbox", mbox(*mails))]
    [source] = {db.add_file(file).pointers[0].source for file in files}
    db.forget_source(source)
    assert [db.add_file(file).added for file in files] == [0, 0]


def test_a_quote_of_a_forgotten_mail_stays_out_of_a_thread_with_another_name(db, write):
    db.forget_source(db.add_file(write("a/2.eml", mail(2, "The code is 4711.", to=1))).pointers[0].source)
    db.add_file(write("b/3.eml", mail(3, "Thanks.\n\n> The code is 4711.", to=2)))
    assert db.query("SELECT text FROM messages") == [{"text": "Thanks."}]
