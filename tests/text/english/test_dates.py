from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prismdb.text.english.dates import find_window

NOW = datetime(2024, 8, 14, 15, 30, tzinfo=UTC)  # a Wednesday


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("question", "start", "end", "yearly"),
    [
        ("What did we discuss in May?", "2024-05-01", "2024-06-01", True),
        ("May I ask what happened in june", "2024-06-01", "2024-07-01", True),
        ("the November release", "2023-11-01", "2023-12-01", True),
        ("in 2023", "2023-01-01", "2024-01-01", False),
        ("In 2023 was I in Rome?", "2023-01-01", "2024-01-01", False),
        ("on 3 March 2024", "2024-03-03", "2024-03-04", False),
        ("the 3rd of March, 2021", "2021-03-03", "2021-03-04", False),
        ("Oct. 13,2023", "2023-10-13", "2023-10-14", False),
        ("my May 5 deadline", "2024-05-05", "2024-05-06", True),
        ("on 29 February", "2024-02-29", "2024-03-01", True),
        ("May 2023", "2023-05-01", "2023-06-01", False),
        ("March last year", "2023-03-01", "2023-04-01", False),
        ("last August", "2023-08-01", "2023-09-01", False),
        ("last May", "2024-05-01", "2024-06-01", False),
        ("next May", "2025-05-01", "2025-06-01", False),
        ("at 2024-03-03T10:00", "2024-03-03", "2024-03-04", False),
        ("2024-03", "2024-03-01", "2024-04-01", False),
        ("3/15/2024", "2024-03-15", "2024-03-16", False),
        ("3.4.2024", "2024-04-03", "2024-04-04", False),
        ("early June 2023", "2023-06-01", "2023-06-16", False),
        ("the end of June 2023", "2023-06-16", "2023-07-01", False),
        ("the last week of August 2023", "2023-08-25", "2023-09-01", False),
        ("the summer of 2022", "2022-06-01", "2022-09-01", False),
        ("last winter", "2023-12-01", "2024-03-01", False),
        ("in Q2", "2024-04-01", "2024-07-01", True),
        ("the third quarter of 2022", "2022-07-01", "2022-10-01", False),
        ("yesterday", "2024-08-13", "2024-08-14", False),
        ("the day before yesterday", "2024-08-12", "2024-08-13", False),
        ("last Wednesday", "2024-08-07", "2024-08-08", False),
        ("last week", "2024-08-05", "2024-08-12", False),
        ("last weekend", "2024-08-10", "2024-08-12", False),
        ("this month", "2024-08-01", "2024-09-01", False),
        ("last quarter", "2024-04-01", "2024-07-01", False),
        ("in the last week", "2024-08-07", "2024-08-15", False),
        ("the past 3 days", "2024-08-11", "2024-08-15", False),
        ("last two weeks", "2024-07-31", "2024-08-15", False),
        ("two months ago", "2024-06-01", "2024-07-01", False),
        ("a couple of days ago", "2024-08-11", "2024-08-13", False),
        ("between March and May", "2024-03-01", "2024-06-01", True),
        ("between 3 and 9 March 2024", "2024-03-03", "2024-03-10", False),
        ("between August 11 and August 15 2023", "2023-08-11", "2023-08-16", False),
        ("from November to February 2022", "2021-11-01", "2022-03-01", False),
        ("from November 2021 to February", "2021-11-01", "2022-03-01", False),
        ("from 2020 to 2022", "2020-01-01", "2023-01-01", False),
        ("last week, as I said on 6 May 2021", "2021-05-06", "2021-05-07", False),
        ("between March 2024 and last week", "2024-03-01", "2024-08-12", False),
        ("since March", "2024-03-01", "2024-08-15", False),
        ("before 2020", "0001-01-01", "2020-01-01", False),
        ("after May 2023", "2023-06-01", "9999-12-31", False),
        ("before June 15", "2024-01-01", "2024-06-15", True),
        ("the week before 10 March 2024", "2024-03-03", "2024-03-11", False),
    ],
)
def test_a_named_time_becomes_a_window(question, start, end, yearly):
    window = find_window(question, NOW)
    assert (window.start, window.end, window.yearly) == (day(start), day(end), yearly)


@pytest.mark.parametrize(
    "question",
    [
        "May I ask a question?",
        "May 2 people join?",
        "This may fail, and step 3 may too",
        "The user who logged in may be an admin",
        "What did April tell Jan about the march?",
        "How do I inject a bean in Spring?",
        "Say it in 2000 words",
        "Is port 2020 open?",
        "the last year of college",
        "3/4/2024",
        "2024-13-45",
        "Where is order 2023-10-4455?",
        "",
    ],
)
def test_other_words_name_no_time(question):
    assert find_window(question, NOW) is None


def test_the_phrase_is_the_questions_own_words():
    assert find_window("What broke Between March and May, and why?", NOW).phrase == "Between March and May"


def test_a_date_without_a_year_matches_every_year_of_the_history():
    history = day("2022-02-10"), day("2024-01-05")
    assert find_window("in February", NOW).occurrences(*history) == [
        (day("2022-02-01"), day("2022-03-01")),
        (day("2023-02-01"), day("2023-03-01")),
    ]
    assert find_window("February 2023", NOW).occurrences(*history) == [(day("2023-02-01"), day("2023-03-01"))]
    assert find_window("February 2020", NOW).occurrences(*history) == []


def test_now_is_read_by_its_own_clock():
    tokyo = datetime(2024, 8, 15, 2, tzinfo=timezone(timedelta(hours=9)))
    assert find_window("today", tokyo).start == day("2024-08-15")


WORDS = (
    "in since before after between and from to the last past next week days ago of May March 29 February 31 999 2024 -"
)


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=8), st.datetimes())
def test_any_question_gives_a_window_that_runs_forward_or_none(words, now):
    question = " ".join(words)
    if window := find_window(question, now):
        assert window.start < window.end
        assert window.phrase in question
        assert all(start < end for start, end in window.occurrences(day("2019-01-01"), day("2025-01-01")))
