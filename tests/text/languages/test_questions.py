from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prismdb.recall.question import understand

NOW = datetime(2024, 6, 12, 10)  # a Wednesday
FALSE_FRIENDS = (
    "Mars 2020 rover|What did I say about 五月天?|目前天津的房价|查一下周末的安排|这周围有什么好吃的|日本月薪多少"
    "|我在网上一个月花多少钱|¿Cuál es el último día para pagar?|Meu filho faz 5 anos, que presente dou?"
)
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
    [
        ("Who made Die Hard?", True),
        ("im so done w today", True),
        ("Wie heißt mein Hund?", False),
        ("Где я?", False),
        ("Meine Blutgruppe?", False),
        ("¿Tengo hijos?", False),
        ("son dog van", True),
    ],
)
def test_a_question_is_english_unless_it_shows_otherwise(question, english):
    assert understand(question, now=NOW).in_english == english


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("deploys since August 2023", "2023-08-01 to 2024-06-12"),
        ("April 3 - May 5 expenses", "2024-04-03 to 2024-05-05"),
        ("3 mai 2023", "2023-05-03"),
        ("3-го мая", "2024-05-03"),
        ("el primero de mayo", "2024-05-01"),
        ("na segunda passada", "2024-06-10"),
        ("en los últimos días", "2024-06-07 to 2024-06-12"),
        ("十二天前", "2024-05-31"),
        ("二十天前", "2024-05-23"),
        ("大前天", "2024-06-09"),
        ("五月二十日", "2024-05-20"),
        ("一昨年", "2022-01-01 to 2022-12-31"),
        ("一昨日", "2024-06-10"),
        ("上周三", "2024-06-03 to 2024-06-09"),
        ("3月から4月まで", "2024-03-01 to 2024-04-30"),
        *((question, None) for question in FALSE_FRIENDS.split("|")),
    ],
)
def test_a_date_is_read_whole_or_not_at_all(question, days):
    window = understand(question, now=NOW).window
    assert (window and window.days) == days


@given(st.lists(st.sampled_from(" ".join(ASKED.values()).replace("|", " ").split()), max_size=8), st.datetimes())
def test_any_words_give_a_window_that_runs_forward_or_none(words, now):
    window = understand(" ".join(words), now=now).window
    assert window is None or window.start < window.end
