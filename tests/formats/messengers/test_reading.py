import pytest

from prismdb import InputError
from prismdb.formats.messengers.lookalikes import CHAT, MAIL, SUBTITLES
from prismdb.formats.messengers.reading import lookalike


@pytest.mark.parametrize(
    "text",
    [
        "[2024-03-15 09:30:00] production.ERROR: disk full\n[2024-03-15 09:30:01] production.INFO: retry\n",
        "2024-03-15 09:30:00 - Worker: started\n2024-03-15 09:30:01 - Server: up\n",
        "15/03/2024, 09:30 - went for a run\n16/03/2024, 10:00 - Dentist: two fillings\n",
        "15/03/2024, 09:30 - Dentist: fillings\n16/03/2024, 10:00 - Gym: legs\n17/03/2024, 10:00 - saw mum\n",
        "Minutes\n" + "We agreed on it.\n" * 9 + "[09:30] Ada: yes\n[09:31] Bob: no\n",
        "To: All staff\nFrom: The office\nSubject: Keys\n\nPlease return them.",
    ],
)
def test_logs_and_notes_stay_documents(read, text):
    found = read("file.txt", text)
    assert (found.turns, found.skips) == ([("document", text)], [])


def test_a_log_or_a_note_is_not_claimed_against_its_name(read):
    log, note = "[15/03/2024, 09:30:00] db: up\n" * 2, "Plan\n15/03/2024, 09:30 - call the vet\n"
    assert read("app.log", log).texts + read("WhatsApp ideas - plan.txt", note).texts == [log, note]


@pytest.mark.parametrize(
    "value",
    [
        {"messages": [{"sender": "Ada", "message": "hi", "date_unixtime": 1710495000}]},
        {"thread_path": "a", "messages": [{"role": "user", "name": "Ada", "content": "hi"}]},
        [{"type": "message", "ts": 1710495000.5, "speaker": "Ada", "text": "hi"}],
        [{"uuid": "a", "name": "Ada", "role": "user", "content": "hi", "docs": []}],
    ],
)
def test_one_key_of_an_export_does_not_claim_other_json(read, value):
    assert [(each.name, each.content) for each in read("a.json", value).messages] == [("Ada", "hi")]


def test_other_json_is_left_to_its_own_reader(read, tmp_path):
    found = read("a.json", [{"role": "user", "content": "hi", "type": "message", "ts": "1710495000.5"}])
    assert found.sources == [str(tmp_path / "a.json")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("15/03/2024, 09:30 - Ada: hi\n", CHAT),
        ("--- Log opened\n09:30 <@ada> hi\n09:31 < bob> hello\n", CHAT),
        ("[2024-03-15 09:30] Ada: hi\n[2024-03-15 09:31] Me: hello\n", CHAT),
        ("Fri, 15/03/2024\n09:30\tAda\thi\n09:31\tBob\thello\n", CHAT),
        ("15/03/2024,09:30:00,Ada,+15550100,hi\n15/03/2024,09:31:00,Me,+15550101,hello\n", CHAT),
        ("=" * 62 + "\nGuild: Pets\nChannel: cats\n", CHAT),
        ("[Script Info]\nTitle: Film\n", SUBTITLES),
        ("0:00:01.000,0:00:02.000\nHi\n\n0:00:02.000,0:00:03.000\nHello\n", SUBTITLES),
        ("From: Ada <ada@a.example>\nSent: Friday\nSubject: Keys\n\nHi", MAIL),
    ],
)
def test_what_is_plainly_no_note_is_named(text, reason):
    assert lookalike(text) == reason


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("messages.html", '<div class="page_wrap"><div class="message default clearfix">hi</div></div>'),
        ("message_1.html", '<div class="pam _3-95 _a6-g">hi</div>'),
    ],
)
def test_an_html_export_is_refused_with_advice(read, name, body):
    with pytest.raises(InputError, match="choose JSON"):
        read(name, f"<html><body>{body}</body></html>")
