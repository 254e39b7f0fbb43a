from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prismdb.recall.question import understand

NOW = datetime(2024, 6, 12, 10)  # a Wednesday
ASKED = {
    (
        "2024-06-11",
        "2024-06-12",
    ): "Was haben wir gestern besprochen?|¿De qué hablamos ayer?|De quoi avons-nous parlé hier ?"
    "|O que fizemos ontem?|О чём мы говорили вчера?|我们昨天聊了什么？|昨日は何を話しましたか？|gestern|hier",
    (
        "2024-06-03",
        "2024-06-10",
    ): "Was war letzte Woche?|¿Qué hice la semana pasada?|Qu'ai-je fait la semaine dernière ?"
    "|Sobre o que conversamos na semana passada?|Что я делал на прошлой неделе?"
    "|上周我做了什么|先週何をした？|неделю назад",
    (
        "2024-05-01",
        "2024-06-01",
    ): "Worüber haben wir im Mai gesprochen?|¿Qué pasó en mayo?|Qu'est-ce que j'ai dit en mai ?"
    "|O que aconteceu em maio?|Что было в мае?|五月发生了什么|5月に何がありましたか|le mois dernier|上个月|先月",
    ("2023-05-03", "2023-05-04"): "am 3. Mai 2023|el 3 de mayo de 2023|le 3 mai 2023|no dia 3 de maio de 2023"
    "|3 мая 2023 года|2023年5月3日",
    (
        "2024-06-09",
        "2024-06-10",
    ): "vor drei Tagen|hace 3 días|il y a trois jours|há três dias|3 дня назад|三天前|３日前",
    (
        "2023-12-01",
        "2024-01-01",
    ): "im Dezember|en el mes de diciembre del año pasado|au mois de décembre|去年12月|十二月",
    ("2024-03-01", "2024-06-01"): "zwischen März und Mai|entre marzo y mayo|с марта по май",
    ("2024-05-01", "2024-06-13"): "seit Mai|depuis mai|5月から",
}


@pytest.mark.parametrize(("question", "days"), [(each, days) for days in ASKED for each in ASKED[days].split("|")])
def test_a_question_of_a_time_alone_has_a_window_and_no_subject(question, days):
    asked = understand(question, now=NOW)
    assert (str(asked.window.start.date()), str(asked.window.end.date())) == days
    assert not asked.has_subject


@pytest.mark.parametrize(
    "question", ["Was habe ich gestern gegessen?", "我五月买了什么", "What did Иван say yesterday?"]
)
def test_a_subject_is_kept_beside_the_time(question):
    asked = understand(question, now=NOW)
    assert asked.window and asked.has_subject


@pytest.mark.parametrize(
    "question",
    ["Was ist hier los?", "Do I like mayo?", "Julio", "¿Qué dije de Julio?", "Mai", "名前は何ですか", "三个朋友"],
)
def test_words_that_only_look_like_a_time_are_none(question):
    asked = understand(question, now=NOW)
    assert asked.window is None and asked.has_subject


@pytest.mark.parametrize(
    ("question", "english"),
    [("Who made Die Hard?", True), ("im so done w today", True), ("Wie heißt mein Hund?", False), ("Где я?", False)],
)
def test_a_question_is_english_unless_it_shows_otherwise(question, english):
    assert understand(question, now=NOW).in_english == english


@given(st.lists(st.sampled_from(" ".join(ASKED.values()).replace("|", " ").split()), max_size=8), st.datetimes())
def test_any_words_give_a_window_that_runs_forward_or_none(words, now):
    window = understand(" ".join(words), now=now).window
    assert window is None or window.start < window.end
