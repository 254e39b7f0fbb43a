import pytest

import prismdb

FACTS = {
    "zh": "我住在成都。|我的猫叫豆豆。|我对花生过敏。|我在一家医院当护士。|我每周三去游泳。|我妹妹在上海读大学。|"
    "我的车是蓝色的。|我不喝咖啡。|我的生日是十月八号。|我正在学钢琴。",
    "de": "Ich wohne in Erfurt.|Meine Katze heißt Mimi.|Ich bin gegen Erdnüsse allergisch.|Ich arbeite in einer Klinik."
    "|Mittwochs gehe ich schwimmen.|Meine Schwester studiert in Wien.|Mein Auto ist blau.|Ich trinke keinen Kaffee.",
}


@pytest.mark.parametrize(
    ("language", "related", "answer", "unrelated"),
    [
        ("zh", "我的猫叫什么名字？", "豆豆", "量子计算机的原理是什么？"),
        ("de", "Wie heißt meine Katze?", "Mimi", "Wo ist der Schlüssel für meine Garage?"),
    ],
)
def test_sharing_a_language_is_no_evidence(db, language, related, answer, unrelated):
    db.add(FACTS[language].split("|"))
    pack = db.recall(related, budget=60)
    assert pack.confidence == "strong" and answer in pack.text
    assert db.recall(unrelated).confidence != "strong"


@pytest.mark.parametrize(("written", "asked"), [("Я живу в Казани.", "Казань"), ("اشتريت الكتاب أمس.", "كتاب")])
def test_an_inflected_word_is_found_without_an_embedder_or_a_language(path, written, asked):
    with prismdb.open(path, embedder=None) as db:
        db.add([written, "Погода хорошая."])
        assert [item.text for item in db.recall(asked).items] == [written]


@pytest.mark.parametrize(
    "question", ["Was habe ich gestern gekocht?", "我们昨天聊了什么？", "О чём мы говорили вчера?"]
)
def test_yesterday_leads_to_its_day(db, question):
    dishes = {3: "Linsen", 4: "Risotto", 5: "Nudeln"}
    db.add(
        [{"role": "user", "content": f"Ich habe {dishes[n]} gekocht.", "timestamp": f"2024-03-0{n}"} for n in dishes]
    )
    assert "Risotto" in max(db.recall(question, now="2024-03-05").items, key=lambda item: item.score).text
