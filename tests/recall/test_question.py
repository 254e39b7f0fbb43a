from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prismdb import PrismError
from prismdb.recall.question import understand

NOW = datetime(2024, 9, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("Which hotel did I book in Porto?", "extraction"),
        ("What did I order at the restaurant?", "extraction"),
        ("Do you remember the name of that wine?", "extraction"),
        ("Where do I live?", "update"),
        ("What is our current burn rate?", "update"),
        ("Have I ever been to Japan?", "contradiction"),
        ("When did the boiler break?", "temporal"),
        ("How many weeks passed between the offer and my first day?", "temporal"),
        ("In what order did we fix the bugs?", "ordering"),
        ("List my trips chronologically.", "ordering"),
        ("Recap the kitchen renovation.", "summary"),
        ("How has my running progressed?", "summary"),
        ("How much did I spend on the bike in total?", "multi_session"),
        ("What should I pack in order to stay warm?", "request"),
        ("Can you suggest a film for tonight?", "request"),
        ("Given my schedule, what should I cook tonight?", "request"),
        ("What's a good dinner for tonight?", "request"),
        ("Write a birthday card for my aunt.", "request"),
    ],
)
def test_the_intent_is_read_from_the_wording(question, intent):
    assert understand(question, now=NOW).intent == intent


def test_the_caller_may_name_the_intent():
    assert understand("Where do I live?", "summary", now=NOW).intent == "summary"
    with pytest.raises(PrismError, match="ordering"):
        understand("Where do I live?", "gossip", now=NOW)


def test_the_framing_is_stripped_from_the_subject():
    asked = understand("Could you give me a short recap of the kitchen renovation, in three bullets?", now=NOW)
    assert asked.subject == "kitchen renovation"


def test_each_part_of_a_question_is_a_variant():
    asked = understand("How many days passed between the job offer and my first day at work?", now=NOW)
    assert {"the job offer", "my first day at work"} <= set(asked.variants)


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("What did you recommend for my knee?", True),
        ("What was the library you suggested?", True),
        ("Remind me of your advice on tipping.", True),
        ("Can you tell me what I said about tipping?", False),
        ("What would you recommend for my knee?", False),
    ],
)
def test_a_question_may_ask_for_the_assistants_words(question, asks):
    assert understand(question, now=NOW).asks_assistant == asks


@pytest.mark.parametrize(
    ("question", "day"),
    [
        ("What did I say on Monday?", 26),
        ("what did we talk about on tuesday", 27),
        ("What happened on Friday?", 30),
        ("What did I say was on Friday?", None),
        ("Remind me what I have on Friday.", None),
        ("Which class did I book on Monday?", None),
    ],
)
def test_a_weekday_is_the_latest_one_if_the_question_asks_only_what_it_held(question, day):
    asked = understand(question, now=NOW)
    assert (asked.window and asked.window.start) == (day and datetime(2024, 8, day, tzinfo=UTC))
    assert asked.has_subject == (day is None)


@given(st.text())
def test_any_text_is_a_question_with_distinct_variants(text):
    variants = understand(text, now=NOW).variants
    assert len(set(variants)) == len(variants)
    assert all(variant.strip() for variant in variants)


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("Recap the kitchen renovation. Keep it short.", "kitchen renovation"),
        ("We got a puppy. Can you recap?", "We got a puppy"),
    ],
)
def test_an_overviews_subject_is_in_the_sentence_that_asks_unless_that_names_nothing(question, subject):
    assert understand(question, now=NOW).subject == subject
