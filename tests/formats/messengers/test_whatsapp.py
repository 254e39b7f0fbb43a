import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import prismdb
from prismdb import InputError
from prismdb.formats.messengers.posts import NOTICE
from prismdb.model.message import Former

ENCRYPTED = "Messages and calls are end-to-end encrypted. No one outside of this chat can read or listen to them."


def android(*lines):
    return "".join(f"15/03/2024, 09:30 - {line}\n" for line in lines)


def ios(*lines):
    return "".join(f"[15/03/2024, 09:30:00] {line}\r\n" for line in lines)


def addresses(found):
    return [(source, message.id) for source, message in zip(found.sources, found.messages, strict=True)]


@pytest.mark.parametrize(
    "stamp",
    [
        "\u200e[3/15/24, 9:05:00\u202fPM]",
        "[15.03.24, 21:05:00]",
        "[15-03-2024 21:05:00]",
        "[15.3.2024 klo 21.05.00]",
        "[2024/3/15 晚上9:05:00]",
        "15/3/2024, 9:05 p. m. -",
        "2024-03-15, 9:05 p.m. -",
        "15.03.24, 9:05 abends -",
        "2024. 3. 15. 오후 9:05 -",
        "15/03/2024 à 21:05 -",
        "15/3/2567 21:05 -",
        "\u200f١٥\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م -",
        "3/15/24, 9:05:00 PM:",
    ],
)
def test_each_phones_style_gives_the_same_time(read, stamp):
    found = read("_chat.txt", f"{stamp} Ada: Note: one\n\ntwo\n{stamp} Bob: ok\n")
    assert [(each.name, each.content) for each in found.messages] == [("Ada", "Note: one\n\ntwo"), ("Bob", "ok")]
    assert {each.timestamp for each in found.messages} == {datetime(2024, 3, 15, 21, 5)}


def test_day_and_month_are_settled_by_the_file_or_the_caller(read):
    def first_day(*days, text="hi", **options):
        chat = "".join(f"{day}, 12:05 AM - Ada: {text}\n" for day in days)
        return f"{read('chat.txt', chat, **options).messages[0].timestamp:%Y-%m-%d %H}"

    assert first_day("3/4/24", "3/13/24") == first_day("3/4/24", "4/1/24") == "2024-03-04 00"
    assert first_day("3/4/24", text="IMG-20240403-WA0001.jpg (file attached)\nLook") == "2024-04-03 00"
    assert first_day("3/4/24", date_order="dmy") == first_day("3.4.24") == "2024-04-03 00"
    with pytest.raises(InputError, match="date_order"):
        first_day("3/4/24", "3/5/24")


def test_notices_and_media_are_skipped(read, tmp_path):
    notices = [ENCRYPTED, 'Ada created group "Rome: the plan"', "Bob: This message was deleted", "Bob: null"]
    found = read("a.txt", android(*notices, "Bob: <Medien ausgeschlossen>", "Bob: <sigh>", "Meta AI: Hello"))
    assert found.turns == [("user", "<sigh>"), ("assistant", "Hello")]
    assert found.reasons == [NOTICE] * 4 + ["no text"]
    assert found.remarks[0].title == "Rome: the plan"
    assert found.messages[0].formerly == Former(str(tmp_path / "a.txt"), "document")
    found = read("b.txt", ios("Ada: \u200eAda added Bob", "Ada: \u200eimage omitted", "~\u202fBob: The image omitted"))
    assert [(each.name, each.content) for each in found.messages] == [("Bob", "The image omitted")]


def test_a_colon_in_a_name_and_a_pasted_line_split_nothing(read):
    pasted = "She wrote\n[14/03/2024, 08:00:00] Cy: no\n20/03/2024 at 10:30 - dentist"
    found = read("WhatsApp Chat with Work_ Bob.txt", android("Work: Bob: hi", f"Ada: {pasted}"))
    assert [(each.name, each.content) for each in found.messages] == [("Work: Bob", "hi"), ("Ada", pasted)]


@pytest.mark.parametrize(
    "text",
    [
        "<social media is bad>",
        "I wrote <this was edited by Bob>",
        "see notes.txt (attached)",
        "Messages and calls are end-to-end encrypted, so send the code",
        "Reminder: milk",
        "Plan\n20/03/2024, 10:30 - dentist\n21/03/2024, 10:30 - vet",
        "Plan\n15/03/2024, 10:30 - dentist\nBring the card",
    ],
)
def test_typed_words_are_not_taken_for_the_apps(read, text):
    found = read("a.txt", android(*[f"Ada: {text}"] * 3, "Bob: ok"))
    assert [(each.name, each.content) for each in found.messages] == [("Ada", text)] * 3 + [("Bob", "ok")]


@pytest.mark.parametrize("stamp", ["2024-03-15 09:30 -", "15/03/2024, 09:30:00 -"])
def test_a_chat_is_known_without_its_name_or_the_opening_notice(read, stamp):
    assert read("a.txt", f"{stamp} Cy added you\n{stamp} Ada: hi\n{stamp} Bob: ok\n").texts == ["hi", "ok"]


def test_a_chat_goes_on_in_its_source_whoever_joins_and_however_it_is_named(read, write):
    lines = ["Ada: hi", "Bob: hello", "Cy: hey", "Ada: all here"]
    for count in (1, 2, 3):
        write(f"all/{count}/_chat.txt", android(*lines[:count]))
    found = read(write("all/WhatsApp Chat with Rome.txt", android(*lines)).parent)
    assert (found.sources, found.texts) == (["whatsapp/Ada"] * 4, ["hi", "hello", "hey", "all here"])


def test_a_stored_chat_gains_only_what_is_new_and_stays_forgotten(write, tmp_path):
    lines, names = ["Ada: hi", "Bob: hello", "Cy: hey", "Ada: bye"], ["a", "_chat", "b", "WhatsApp Chat with Rome"]
    paths = [write(f"{name}.txt", android(*lines[:count])) for count, name in enumerate(names, 1)]
    with prismdb.open(tmp_path / "memory.prism", embedder=None) as db:
        assert [db.add_file(path).added for path in paths] == [1] * 4
        db.forget_source("whatsapp/Ada")
        assert (db.add_file(paths[-1]).added, db.sources()) == (0, [])


def exported_in(zone, days):
    """A message each day of a spring in which America and Europe change their clocks three weeks apart."""
    times = {day: (datetime(2024, 3, 1, 12, tzinfo=UTC) + timedelta(day)).astimezone(ZoneInfo(zone)) for day in days}
    return "".join(f"{times[day]:%d.%m.%y, %H:%M} - {('Ada', 'Bob')[day % 2]}: Day {day}\n" for day in days)


@pytest.mark.parametrize(
    ("zone", "name", "source"),
    [("America/New_York", "WhatsApp Chat with Bob", None), ("Asia/Kathmandu", "_chat", None), ("UTC", "a", "bob")],
)
def test_an_export_from_another_time_zone_adds_only_what_is_new(db, write, zone, name, source):
    def add(name, zone, days):
        return db.add_file(write(f"{name}.txt", exported_in(zone, days)), source=source).added

    assert add("WhatsApp Chat with Bob", "Europe/Berlin", range(50)) == 50
    assert add(name, zone, range(5, 52)) == 2
    assert add(name, "Europe/Berlin", range(53)) == 1
    assert len(db.sources()) == 1


def test_a_greeting_at_another_hour_of_the_next_day_is_new(db, write):
    for stamp in ("14/03/2024, 08:00", "15/03/2024, 07:00"):
        chat = f"{stamp} - Ada: Good morning\n{stamp} - Bob: Morning\n"
        assert db.add_file(write("WhatsApp Chat with Bob.txt", chat)).added == 2


def test_words_that_come_again_at_different_offsets_are_no_other_time_zone(db, write):
    for day, clocks in [(14, ("08:00", "12:10", "22:05")), (15, ("07:15", "09:25", "21:35"))]:
        said = zip(clocks, ("Ada: Good morning", "Bob: ok", "Ada: Good night"), strict=True)
        chat = "".join(f"{day}/03/2024, {clock} - {words}\n" for clock, words in said)
        db.add_file(write("WhatsApp Chat with Bob.txt", chat))
    assert [each.timestamp.day for each in db.messages("whatsapp/Ada, Bob")] == [14] * 3 + [15] * 3


def test_untitled_chats_of_the_same_people_stay_apart(db, write):
    chats = [android(*(f"{name}: {name} likes {topic}" for name in ("Ada", "Bob", "Cy"))) for topic in ("Rome", "golf")]
    reports = [db.add_file(write("_chat.txt", chat)) for chat in (*chats, chats[1] + android("Cy: Tee at six"))]
    assert [(each.added, each.pointers[-1].source) for each in reports] == [
        (3, "whatsapp/Ada, Bob, Cy"),
        (3, "whatsapp/Ada, Bob, Cy (2)"),
        (1, "whatsapp/Ada, Bob, Cy (2)"),
    ]


def test_a_broadcast_or_the_same_words_of_others_join_no_chats(read, write):
    write("all/WhatsApp Chat with Bob.txt", android("Ada: Happy new year"))
    write("all/WhatsApp Chat with Bo.txt", android("Ada: Happy new year"))
    found = read(write("all/_chat.txt", android("Di: Happy new year")).parent)
    assert found.sources == ["whatsapp/Bo", "whatsapp/Bob", "whatsapp/Di"]


def test_two_phones_exports_in_one_file_are_both_read(read):
    assert read("a.txt", android("Ada: old") + ios(*["Bob: new"] * 5)).texts == ["old", *["new"] * 5]


def test_a_later_export_has_the_same_addresses(read):
    def lines(photo, edit, votes):
        return [
            "Ada: ok",
            "Ada: ok",
            f"Bob: {photo}\nOur cat",
            f"Bob: Soon{edit}",
            f"Ada: POLL:\nTea?\nOPTION: {votes}",
        ]

    earlier = android(ENCRYPTED, "Bob: Old", *lines("<Media omitted>", "", "Yes (0 votes)"))
    later = lines("IMG-20240315-WA0001.jpg (file attached)", " <This message was edited>", "Yes (1 vote)")
    before, after = read("WhatsApp Chat with Bob.txt", earlier), read("new/b.txt", android(*later, "Ada: New"))
    assert addresses(before)[1:] == addresses(after)[:-1]
    assert len(set(addresses(after))) == 6


def test_a_group_is_known_by_its_name_whoever_joins(read, tmp_path):
    def source(name, *lines):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("_chat.txt", ios(*lines, "Ada: hi", "Bob: hi"))
            archive.writestr("00000001-PHOTO.jpg", b"\xff\xd8\0")
        return read(tmp_path / name).sources[0]

    assert source("a.zip", f"Rome: \u200e{ENCRYPTED}") == source("WhatsApp Chat - Rome (2).zip", "Cy: hi")
    assert source("WhatsApp Chat - Oslo.zip") == "whatsapp/Oslo"
    assert source("WhatsApp Chat - Bob 2.zip") == source("b.zip") == "whatsapp/Ada, Bob"
    assert read("c.txt", android("Ada: hi"), source="mine").sources == ["mine"]
