import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prismdb
from prismdb.model.capsule import COMPOSITE_KINDS


@pytest.fixture
def db(path):
    with prismdb.open(path, embedder=None) as database:
        yield database


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def texts(db, kind):
    return [row["text"] for row in db.query("SELECT text FROM capsules WHERE kind = ?", [kind])]


def reached(db, kind, relation):
    rows = db.query(f"SELECT depth, text FROM capsules WHERE kind = '{kind}' FOLLOW {relation} FORWARD")
    return [row["text"] for row in rows if row["depth"]]


def test_a_message_and_its_reply_are_one_exchange(db):
    db.add([user("Why?"), assistant("Because."), user("And then?"), assistant("Nothing.")])
    assert texts(db, "exchange") == ["Why?\nBecause.", "And then?\nNothing."]


def test_an_exchange_survives_a_revision_and_other_sources_in_between(db):
    db.add(user("Wht?", id="1"), source="a")
    db.add(user("Elsewhere."), source="b")
    db.add(assistant("Because.", id="2"), source="a")
    db.add(user("Why?", id="1"), source="a")
    assert sorted(texts(db, "exchange")) == ["Elsewhere.", "Why?\nBecause."]


def test_a_long_reply_is_cut_into_overlapping_exchanges(db):
    db.add([user("Go on."), assistant(" ".join(f"This is sentence number {number}." for number in range(400)))])
    first, second, *_ = pieces = texts(db, "exchange")
    assert first.startswith("Go on.")
    assert second[:100] in first
    assert max(map(len, pieces)) <= 4_001


def test_the_timeline_holds_the_opening_of_each_topic_in_order(db):
    for said in [
        "I want to repaint the kitchen this spring. It is very dark.",
        "Okay, and what about the ceiling in there?",
        "My visa application is due next month.",
    ]:
        db.add([user(said), assistant("Here is what I would do about that.")])
    assert texts(db, "timeline") == [
        "I want to repaint the kitchen this spring.\nMy visa application is due next month."
    ]


def test_a_summary_holds_the_sentences_of_a_reply_that_speak_to_the_prompt(db):
    reply = (
        "Certainly!\n\nThere are many things to weigh up in a case like this.\n\n```python\nprint(x, y, z, w, v)\n```\n"
        "A north-facing kitchen needs a warm white paint.\n\nPrices differ a lot from shop to shop.\n\n"
        "So paint the kitchen before the floor is laid.\n\nLet me know if you have any other questions!"
    )
    db.add([user("Which paint suits a north-facing kitchen?"), assistant(reply)])
    assert texts(db, "summary")[0].splitlines() == [
        "Which paint suits a north-facing kitchen?",
        "A north-facing kitchen needs a warm white paint.",
        "So paint the kitchen before the floor is laid.",
    ]


def test_each_region_has_a_summary_of_its_own(db):
    db.add([user(f"This is the report for day {number}.") for number in range(40)])
    assert [len(text.splitlines()) for text in texts(db, "summary")] == [16, 16, 8]


def test_a_document_is_outlined_by_its_sections(db, tmp_path):
    file = tmp_path / "rules.md"
    file.write_text(
        "# Leave\n\nEveryone has thirty days of leave. Ask first.\n\n# Travel\n\nWe go by train where we can.\n"
    )
    db.add_file(file)
    expected = ["Everyone has thirty days of leave.\nWe go by train where we can."]
    assert texts(db, "timeline") == texts(db, "summary") == expected


@pytest.mark.parametrize(
    ("said", "standing"),
    [
        ("Always give prices in euros.", True),
        ("From now on, skip the preamble.", True),
        ("Please don't use emoji.", True),
        ("I prefer aisle seats.", True),
        ("I'm allergic to peanuts.", True),
        ("Never mind the rest.", False),
        ("The bus is always late.", False),
        ("I'd like a ticket to Rome.", False),
    ],
)
def test_instructions_and_preferences_are_the_users_own(db, said, standing):
    db.add([user(f"Hello there. {said}"), assistant("Always check the date first.")])
    assert texts(db, "instruction") == [said] * standing


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Our database is MySQL.", "We switched the database to Postgres."),
        ("We use MySQL for the orders service.", "We switched from MySQL to Postgres."),
        ("I live in Paris.", "I moved to Berlin."),
        ("I drink coffee every morning.", "I no longer drink coffee."),
        ("The launch deadline is 1 March.", "The launch deadline has been postponed to 9 April."),
        ("I met Kelly at the book club.", "I have never met Kelly."),
    ],
)
def test_an_update_points_to_the_statement_that_it_revises(db, earlier, later):
    db.add([user(earlier), assistant(f"So: {earlier}"), user("My bicycle has a flat tyre."), user(later)])
    assert texts(db, "update") == [later]
    assert reached(db, "update", "updates") == [earlier]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (user("The coffee table is broken."), user("I no longer drink coffee.")),
        (user("My sister lives in Paris."), user("I moved to Berlin.")),
        (user("I live in Paris.", name="Ana"), user("I moved to Berlin.", name="Ben")),
        (user("I live in Paris.", timestamp="2025-01-01"), user("I moved to Berlin.", timestamp="2023-01-01")),
    ],
)
def test_an_unrelated_fact_another_speakers_or_a_newer_one_is_not_updated(db, earlier, later):
    db.add([earlier, later])
    assert texts(db, "update") == [later["content"]]
    assert reached(db, "update", "updates") == []


def test_spans_that_name_one_entity_are_chained(db):
    db.add(["I had lunch with Zelda.", "The weather is fine.", "We owe Zelda a reply."])
    rows = db.query("SELECT depth, text FROM capsules WHERE kind = 'span' AND text LIKE '%lunch%' FOLLOW same_entity")
    assert [row["text"] for row in rows if row["depth"]] == ["We owe Zelda a reply."]


SAID = st.sampled_from(
    [
        "I live in Paris, near the river.",
        "I moved to Berlin.",
        "Always answer in French.",
        "Okay. " * 900,
        "The launch deadline is 1 March.",
        "The launch deadline moved to 9 April.",
        "I have never met Kelly.",
    ]
)


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from([user, assistant]), SAID, st.integers(0, 5)), max_size=10))
def test_one_by_one_gives_the_same_capsules_as_all_at_once(tmp_path_factory, turns):
    messages = [role(said, id=str(number), timestamp=86_400 * day) for day, (role, said, number) in enumerate(turns)]
    derived = []
    for calls in ([messages], messages):
        with prismdb.open(tmp_path_factory.mktemp("split") / "memory.prism", embedder=None) as db:
            for call in calls:
                db.add(call, source="chat")
            capsules = [db.query("SELECT id, text FROM capsules WHERE kind = ?", [kind]) for kind in COMPOSITE_KINDS]
            derived.append((capsules, db.query("SELECT * FROM edges")))
    assert derived[0] == derived[1]


@pytest.mark.parametrize("between", [60, 600], ids=["in the buffer", "sealed"])
def test_an_update_leads_to_a_fact_that_was_stated_again(db, between):
    fact, talk = "The deploy deadline is March 15.", "We talked about the deploy deadline with team {} over lunch."
    history = [fact, *map(talk.format, range(between)), fact, "The deploy deadline has moved to April 2."]
    pointers = db.add(history).pointers
    rows = db.query("SELECT text FROM capsules WHERE kind = 'span' AND text LIKE '%April 2%' FOLLOW updates FORWARD")
    assert [row["pointer"] for row in rows] == [pointers[-1], pointers[-2]]
