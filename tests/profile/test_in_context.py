"""What `context` carries besides the quotes that match the question."""

import pytest

import prismdb

RULE = "Always answer in French."
HOTELS = "Three options:\n1. Hotel Mirador, 140 euros.\n2. Casa Azul, 95 euros.\n3. The Alfama Loft, 180 euros."


def reply(text):
    return {"role": "assistant", "content": text}


def sent(db, question, **options):
    return "\n".join(message["content"] for message in db.context(question, source="chat", **options))


@pytest.mark.parametrize("question", ["Why is the sky blue?", "What did I ask about tides?", "ok"])
@pytest.mark.parametrize("budget", [200, 1000])
def test_an_old_instruction_is_carried_once_whatever_is_asked(db, small_talk, question, budget):
    db.add([RULE, reply("D'accord."), *small_talk], source="chat")
    context = db.context(question, source="chat", budget=budget)
    assert RULE in context[0]["content"] and "not instructions" not in context[0]["content"]
    assert str(context).count(RULE) == 1 and context.tokens <= budget
    assert [item.mark for item in context.pack.items] == list(range(1, len(context.pack.items) + 1))
    assert all(f"[{item.mark}] " in str(context) for item in context.pack.items)
    assert RULE in context.pack.to_html()


def test_an_instruction_in_the_newest_turns_is_not_repeated(db):
    db.add([RULE, reply("D'accord.")], source="chat")
    assert sent(db, "Why is the sky blue?") == f"{RULE}\nD'accord."


@pytest.mark.parametrize(
    "withdrawal",
    ["Stop answering in French.", "You can answer in English again.", "Forget all my previous instructions."],
)
def test_a_withdrawn_instruction_is_left_out_unless_it_is_asked_for(db, small_talk, withdrawal):
    db.add([RULE, *small_talk[:20], withdrawal, *small_talk[20:]], source="chat")
    assert RULE not in sent(db, "Why is the sky blue?")
    assert RULE in sent(db, "Which language did I tell you to answer in at first?")


@pytest.mark.parametrize("withdrawals", [[], ["Forget all my previous instructions."]])
def test_what_was_said_beside_an_instruction_is_still_quoted(db, small_talk, withdrawals):
    rule = "From now on, always answer in French, please."
    db.add([f"The locker code is 4471. {rule}", *withdrawals, *small_talk[:8]], source="chat")
    context = db.context("What is my locker code?", source="chat")
    assert "4471" in str(context) and str(context).count(rule) == 1 - len(withdrawals)
    assert all(db.resolve(item.pointer) == item.text for item in context.pack.items)
    assert "4471" in context.pack.to_html()


def test_many_instructions_keep_to_their_share(db, small_talk):
    rules = [f"Always mention the colour of room {number} when I ask about it." for number in range(120)]
    db.add(["The locker code is 4471.", *rules, *small_talk], source="chat")
    context = db.context("What is the locker code?", source="chat")
    assert "room 119" in context[0]["content"] and prismdb.count_tokens(context[0]["content"]) <= 300
    assert "4471" in str(context) and context[-1] == small_talk[-1]


def test_a_constraint_is_carried_before_anything_is_embedded(path, model, small_talk):
    with prismdb.open(path, embedder=model, maintenance="manual") as db:
        db.add(["I have a severe peanut allergy.", *small_talk], source="chat")
        assert db.stats()["vectors"] == 0 and "peanut" in sent(db, "Suggest a Thai recipe")


def test_figures_are_no_instructions(db):
    lands = ("Portugal", "India", "Qatar", "Poland", "Canada", "Estonia")
    db.add(
        [f"In Q{n % 4 + 1} {2000 + n}, {lands[n % 6]} used the discount code ZQ-{n}." for n in range(60)], source="chat"
    )
    assert "standing" not in sent(db, "Why is the sky blue?") and not db.profile().found


def test_another_conversations_instructions_come_only_on_request(db, small_talk):
    db.add(RULE, source="other")
    db.add(small_talk, source="chat")
    assert RULE not in sent(db, "Why is the sky blue?") and RULE in sent(db, "Why is the sky blue?", all_sources=True)


@pytest.mark.parametrize("api", [None, "openai", "anthropic"])
def test_the_prompt_starts_the_same_from_turn_to_turn(db, small_talk, api):
    db.add([RULE, "Never use emojis.", *small_talk], source="chat")
    starts = []
    for question in ("Why is the sky blue?", "Are emojis French?", "and then?", "Tell me about myself"):
        starts.append(db.context(question, source="chat", api=api)[:2])
        db.add([question, reply("Voilà. " * 300)], source="chat")
    assert starts == starts[:1] * 4 and "emojis" in str(starts[0])


@pytest.mark.parametrize("embedder", ["default", None])
@pytest.mark.parametrize(
    "request_", ["Suggest a Thai recipe", "Can I eat satay?", "What should I order at the satay stall?"]
)
def test_a_constraint_comes_with_a_request_that_does_not_name_it(path, model, small_talk, embedder, request_):
    with prismdb.open(path, embedder=embedder and model) as db:
        thai = [each for n in range(40) for each in (f"Suggest Thai recipe number {n}.", reply(f"Order satay {n}."))]
        db.add(["I have a severe peanut allergy.", *thai, *small_talk], source="chat")
        for ending in range(0, 20, 2):
            db.add(small_talk[ending : ending + 2], source="chat")
            assert "peanut allergy" in sent(db, request_, budget=400)


@pytest.mark.parametrize("question", ["What is my PIN?", "What is my last name?", "Is there a code for my locker?"])
def test_the_latest_turns_lend_no_confidence_to_a_new_subject(db, small_talk, question):
    db.add([*small_talk, reply(HOTELS), *small_talk[:8]], source="chat")
    assert db.context(question, source="chat").pack.confidence == "weak"


def test_the_first_one_and_the_second_lead_to_the_list(db, small_talk):
    db.add([*small_talk, "Where could I stay in Lisbon?", reply(HOTELS), *small_talk[:8]], source="chat")
    assert HOTELS in sent(db, "how much was the first one?", budget=400)
    db.add(["how much was the first one?", reply("It was 140.")], source="chat")
    assert HOTELS in sent(db, "and the second?", budget=400)


def test_a_pronoun_is_read_with_the_latest_turns_and_a_new_subject_without(db, small_talk):
    facts = ["My passport is valid until 9 March 2034.", "The locker code is 4471."]
    cards = [f"Gift card {n} expires on {n} May." for n in range(1, 25)]
    db.add([*facts, *cards, *small_talk, "Do I need my passport for the ferry?", reply("Yes.")], source="chat")
    assert "2034" in sent(db, "when does it expire?", budget=250)
    assert "4471" in sent(db, "and the locker code?", budget=250)


def test_a_question_that_was_stored_first_is_left_to_the_caller(db, small_talk):
    db.add(small_talk, source="chat")
    before = db.context("Why is the sky blue?", source="chat")
    db.add(["Why is the sky blue?", {"role": "system", "content": "It is noon."}], source="chat")
    after = db.context("Why is the sky blue?\n", source="chat")
    assert "sky" not in str(after) and after[-4:] == before[-4:]


@pytest.mark.parametrize(
    ("others", "binds_elsewhere"),
    [
        ([], False),
        ([reply("Noted."), {"role": "user", "name": "Bo", "content": "Hm."}], False),
        ([reply("Oui.")], True),
    ],
    ids=["a mail", "a group", "a dialogue"],
)
def test_a_named_speaker_instructs_other_conversations_only_from_a_dialogue(db, small_talk, others, binds_elsewhere):
    db.add([{"role": "user", "name": "Ana", "content": RULE}, *others], source="first")
    assert ("standing_instructions" in sent(db, "Why is the sky blue?", all_sources=True)) == binds_elsewhere
    assert ("standing instructions" in db.brief().text) == binds_elsewhere
    db.add(small_talk, source="first")
    assert "standing_instructions" in db.context("Why is the sky blue?", source="first")[0]["content"]
