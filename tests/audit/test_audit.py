import copy
import dataclasses
import pickle
import re
from html import unescape

import pytest

import prismdb


@pytest.fixture
def db(path):
    with prismdb.open(path, embedder=None) as db:
        yield db


def texts(page, pattern):
    return [unescape(re.sub("<[^>]*>", "", each)) for each in re.findall(pattern, page, re.DOTALL)]


def paragraphs(*sentences):
    return "\n\n".join(f"{sentence} {'La la la. ' * 28}".strip() for sentence in sentences)


def test_each_quote_is_highlighted_in_its_message_with_its_pointer_and_signals(db):
    text = paragraphs(*(["Hello."] * 10), "The locker code is 4471.", *(["Goodbye."] * 10))
    db.add({"role": "user", "content": text, "timestamp": "2024-03-01"}, source="gym")
    pack = db.recall("What is the locker code?", budget=60)
    page = pack.to_html()
    assert texts(page, "<mark>(.*?)</mark>") == [item.text for item in pack.items] != []
    assert texts(page, "<code.*?</code>") == [str(item.pointer) for item in pack.items]
    before, after = (int(gap.replace(",", "")) for gap in re.findall(r"⋯ ([\d,]+) characters", page))
    (words,) = texts(re.sub(r'<span class="(gap|pin)">.*?</span>', "", page), '<p dir="auto" class="words">.*?</p>')
    assert words == text[before:-after]
    assert len(words) > len(pack.items[0].text)
    assert texts(page, '<div class="signal"><span>(.*?)</span>')


def test_the_timeline_and_the_replay_cover_the_history(db):
    days = [{"role": "user", "content": f"Day {day} was a quiet one.", "timestamp": day * 86_400} for day in range(480)]
    days[240]["content"] = "The locker code is 4471."
    db.add(days[::-1])
    page = db.recall("locker code", budget=30).to_html()
    columns = re.findall(r'class="column( quoted)?"', page)
    assert columns.index(" quoted") == len(columns) // 2
    ticks = texts(re.search('<div class="ticks">.*?</div>', page)[0], "<span>(.*?)</span>")
    assert (ticks[0], ticks[-1]) == ("1970-01-01", "1971-04-25")
    assert "480 messages in 1 source" in page
    replay = int(re.search(r"about ([\d,]+)<", page)[1].replace(",", ""))
    assert replay == pytest.approx(sum(prismdb.count_tokens(day["content"]) for day in days), rel=0.25)


def test_nothing_hidden_or_filtered_out_is_shown_or_counted(db):
    db.add({"role": "user", "content": "Locker quetzal.", "id": "a"}, source="quetzal")
    db.add({"role": "assistant", "content": "Locker quetzal too."})
    db.add(paragraphs("Before it, quetzal.", "The locker code is 4471.", "After it, quetzal."))
    db.scope("other").add("Locker quetzal.")
    db.hide(source="quetzal")
    page = db.recall("locker", role="user", where="text NOT LIKE '%it, quetzal%'").to_html()
    assert "4471" in page
    assert "quetzal" not in page
    assert "1 message in 1 source" in page


def test_a_pack_is_drawn_as_it_was_recalled_without_the_file(db):
    db.add({"role": "user", "content": "The locker code is 4471.", "id": "code"}, source="gym")
    pack = db.recall("locker code")
    page = pack.to_html()
    db.add({"role": "user", "content": "The locker code is 9902.", "id": "code"}, source="gym")
    db.close()
    assert pack.to_html() == page


def test_a_pickled_or_logged_pack_holds_only_its_quotes(db):
    db.add(paragraphs(*(["Quetzal."] * 300), "The locker code is 4471.", *(["Quetzal."] * 300)))
    pack = db.recall("What is the locker code?", budget=40)
    assert "Quetzal" in pack.to_html()
    for kept in (pack, dataclasses.asdict(pack), copy.deepcopy(pack)):
        assert b"Quetzal" not in pickle.dumps(kept)
        assert len(pickle.dumps(kept)) < 3000
    again = pickle.loads(pickle.dumps(pack))
    assert again == pack
    assert texts(again.to_html(), "<mark>(.*?)</mark>") == [item.text for item in pack.items]


def test_a_weak_pack_says_so(db):
    db.add(["Rain is forecast.", "The code compiles."])
    pack = db.recall("What is the code for my locker at the swimming pool?")
    assert "Nothing matches closely" in pack.to_html()
    assert "Nothing matches closely" in pack._repr_html_()


def test_a_note_is_shown_as_a_note(db):
    db.add_capsule("Prefers trams.", cites=db.add("I never drive.").pointers)
    page = db.recall("trams", kind="note").to_html()
    assert texts(page, "<mark>(.*?)</mark>") == ["Prefers trams."]
    assert "not a quote" in page
    assert "drive" not in page


@pytest.mark.parametrize("budget", [1, 100])
def test_an_empty_pack_says_so(db, budget):
    for _ in ("an empty file", "a file about something else"):
        pack = db.recall("locker", budget=budget)
        assert "No evidence" in pack.to_html()
        assert "No evidence" in pack._repr_html_()
        db.add("Rain.")
