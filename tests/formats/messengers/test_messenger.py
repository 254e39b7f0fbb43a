from prismdb.formats.common.containers import Member
from prismdb.formats.messengers.posts import NOTICE
from prismdb.formats.messengers.reading import oldest_first


def garbled(text):
    return text.encode().decode("latin-1")


def thread(*texts, path="inbox/zoe_1234567890123"):
    records = [
        {"sender_name": garbled("Zoë Li"), "timestamp_ms": 1710495000000 + number // 2, "content": garbled(text)}
        for number, text in enumerate(texts)
    ]
    return {"participants": [], "messages": records[::-1], "title": garbled("Zoë Li"), "thread_path": path}


def test_text_is_mended_and_comes_oldest_first(read):
    notices = ["Reacted ❤ to your message ", "Zoë named the group Trip.", "You sent an attachment."]
    found = read("message_1.json", thread("Café 👍", "Bob left the group.", "ok", "ok", *notices))
    assert found.texts == ["Café 👍", "Bob left the group.", "ok", "ok"]
    assert found.messages[0].name == found.remarks[0].title == "Zoë Li"
    assert found.messages[0].formerly.text == garbled("Café 👍")
    assert found.reasons == [NOTICE] * 3


def test_polls_notices_are_skipped_and_sentences_like_notices_are_not(read):
    said = ["She reacted well to your message", "You set your nickname wrong."]
    notices = ["Zoë Li's poll has multiple updates.", 'Zoë voted for "Tea" in the poll.', "Zoë is now an admin."]
    assert read("message_1.json", thread(*said, *notices)).texts == said


def test_a_thread_keeps_its_addresses_when_it_is_renamed_and_archived(read):
    before = read("a/message_1.json", thread("one"))
    after = read("b/message_2.json", thread("one", "two", path="archived_threads/zoeli_1234567890123"))
    assert (before.sources[0], before.messages[0].id) == (after.sources[0], after.messages[0].id)


def test_an_encrypted_chat_is_known_by_its_people(read):
    head = {"senderName": "Zoë", "timestamp": 1710495000000, "type": "text"}
    messages = [{**head, "text": "Café"}, {**head, "text": "User unsent a message", "isUnsent": True}]
    found = read("Zoë_7.json", {"participants": ["Zoë", "Ada"], "threadName": "Zoë_7", "messages": messages})
    assert (found.sources, found.texts, found.reasons) == (["messenger/Ada, Zoë"], ["Café"], [NOTICE])


def test_a_threads_parts_are_put_in_the_order_of_time():
    names = ["a/message_1.json", "a/message_10.json", "a/message_2.json", "b.txt", "c/message_3.json"]
    ordered = oldest_first(Member(name, 0, open) for name in names)
    assert [names.index(member.name) for member in ordered] == [1, 2, 0, 3, 4]
