import pytest

from prismdb.text.english.lookups import asks_about_past


@pytest.mark.parametrize(
    "question",
    [
        "What did I say earlier?",
        "what did I say earlier about churn",
        "Which database did we decide on?",
        "What was the discount code I mentioned?",
        "What’s the name of the restaurant you recommended?",
        "Sorry, I forgot. What was the code again?",
        "Can you remind me what the budget was?",
        "Remind me of my flight number.",
        "Do you remember my sister's name?",
        "Did I ever tell you about my dog?",
        "Have we discussed pricing?",
        "When did I say the launch was? And who did I name as its owner?",
        "What were we talking about?",
        "What was the churn rate I told you about earlier?",
        "What was that book you recommended to me last week?",
        "What was my first question?",
        "How much did I say the rent was?",
    ],
)
def test_a_plain_look_up_asks_about_the_past(question):
    assert asks_about_past(question)


@pytest.mark.parametrize(
    "question",
    [
        "",
        "Thanks!",
        "What is the capital of Peru?",
        "What did Napoleon say at Waterloo?",
        "Remind me to call Ana",
        "What is 15% of the budget I mentioned?",
        "What did I say churn was, and what does that cost us a year?",
        "What did I say the price was? Add 20% tax.",
        "What did I say about the logo and turn it into a brief",
        "What is the sum of the two amounts I gave you?",
        "Using the figures I gave you, forecast next year.",
        "Is the plan you suggested still a good idea?",
        "What would you change in the plan we discussed?",
        "What is a good wine for the dish you recommended?",
        "What's the weather in the city I mentioned?",
        "How far is the hotel you recommended?",
        "How much does the laptop I mentioned weigh?",
        "How many books have I mentioned?",
        "Who wrote the book I mentioned?",
        "What rhymes with the name I told you?",
        "Which of the options I mentioned is fastest?",
        "How many days until the deadline I mentioned?",
        "What's 20 percent off the price I mentioned?",
        "What was the price I gave you with tax added?",
        "What did I say the budget was, doubled?",
        "Remind me about the meeting at 5pm",
        "Remind me of the deadline in two hours",
        "What did you mean by that?",
        "我之前说了什么？",
        "What did I say? " * 100,
    ],
)
def test_new_work_and_doubtful_cases_do_not(question):
    assert not asks_about_past(question)
