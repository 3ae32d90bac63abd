import pytest

from rollscope.db.diagnosis.likeness import Match
from rollscope.db.diagnosis.wording.same_words import compare, value_key

CAPITAL = "What is the capital of Australia?"
WHO = "Who wrote it?"
MOOD = "Is this review positive, negative or neutral?\n\nThe soup was cold."
LARGER = "Which is larger, Mars or Venus?"


@pytest.mark.parametrize(
    ("alias", "text", "note"),
    [
        ("Oslo", " Oslo\n", None),
        ("Oslo", "OSLO", "letter case"),
        ("Tromsø", "Tromso", "accents"),
        ("Oslo", "**Oslo**.", "punctuation"),
        ("ice-cream", "ice cream", "punctuation"),
        ("J. R. R. Tolkien", "JRR Tolkien", "punctuation"),
        ("the Hague", "Hague", "wording"),
        ("butterflies", "a butterfly", "wording"),
        ("Ohm's law", "Ohm law", "wording"),
        ("salt & pepper", "salt and pepper", "wording"),
        ("St. Louis", "Saint Louis", "wording"),
        ("U.S.A.", "the United States", "wording"),
        ("colour", "color", "wording"),
        ("β-carotene", "beta carotene", "wording"),
        ("Mercury (planet)", "mercury", "letter case"),
        ("Henry VIII", "Henry the Eighth", "numerals"),
        ("World War I", "World War 1", "numerals"),
        ("two thousand three hundred and six", "2,306", "numerals"),
        ("2.5 million", "2500000", "numerals"),
        ("40%", "forty percent", "numerals"),
        ("4 July 1776", "July 4th, 1776", "date format"),
        ("1776-07-04", "the fourth of July, 1776", "date format"),
        ("25/12/1990", "Dec. 25, 1990", "date format"),
        ("C++", "c++", "letter case"),
        ("東京", "東京。", "punctuation"),
        ("Москва", "москва", "letter case"),
    ],
)
def test_the_same_answer_in_another_spelling_is_equal(alias, text, note):
    assert compare(["something else", alias], text) == Match("equal", text.strip(), note)


@pytest.mark.parametrize(
    ("question", "alias", "text", "words"),
    [
        (CAPITAL, "Canberra", "It is Canberra [1][2]. It lies inland.", "Canberra"),
        (CAPITAL, "Canberra", "It is not Sydney but Canberra.", "Canberra"),
        (CAPITAL, "Canberra", "Canberra, not Sydney.", "Canberra"),
        (CAPITAL, "Canberra", "Sure! The capital is Canberra.", "Canberra"),
        (CAPITAL, "Canberra", "Maybe Sydney? No. So the answer is Canberra.", "Canberra"),
        (CAPITAL, "Canberra", "<think>Sydney or Perth</think>It's Canberra", "Canberra"),
        (
            CAPITAL,
            "Canberra",
            "I searched. " + "No luck yet. " * 300 + "It is Canberra.",
            "Canberra",
        ),
        (WHO, "Mary Ann Evans", "It was written by Mary Evans.", "Mary Evans"),
        (WHO, "Ursula Le Guin", "By Ursula K. Le Guin.", "Ursula K. Le Guin"),
        (WHO, "Thomas Stearns Eliot", "T. S. Eliot", "T. S. Eliot"),
        (WHO, "Sir Walter Scott", "Walter Scott", "Walter Scott"),
        (WHO, "Eliot", "The poet George Eliot did.", "Eliot"),
        (WHO, "Mo Yan", "Yan Mo", "Yan Mo"),
        (WHO, "Marx and Engels", "Friedrich Engels and Karl Marx", "Engels and Karl Marx"),
        ("Which battle was it?", "Battle of Hastings", "It was fought at Hastings.", "Hastings"),
        ("Where is it?", "Lyon, France", "It is in Lyon.", "Lyon"),
        ("When?", "1969", "It landed on 20 July 1969.", "20 July 1969"),
        ("How many legs?", "8", "A spider has eight legs.", "eight"),
        ("", "basketball", "They play basket ball.", "basket ball"),
        ("", "yes", "Yes, it does.", "Yes"),
        ("", "False", "No. Whales are mammals.", "No"),
        ("", "prices do not rise", "In that case prices don't rise.", "prices don't rise"),
        (MOOD, "negative", "The review is negative.", "negative"),
        (LARGER, "Venus", "Venus is larger than Mars.", "Venus"),
        ("Ann lives in Leeds.\nWhere does Ann live?", "Leeds", "She lives in Leeds.", "Leeds"),
        ("", "北京", "中国的首都是北京。", "北京"),
        ("", "東京", "首都は東京です。", "東京"),
    ],
)
def test_an_answer_in_other_words_is_likely(question, alias, text, words):
    match = compare([alias], text, question)
    assert (match.likeness, match.words) == ("likely", words)


@pytest.mark.parametrize(
    "text",
    [
        "Not Sydney.",
        "It isn't Sydney.",
        "Sydney is not the capital.",
        "Sydney is often thought to be the capital, but it is Canberra.",
        "Many people think it is Sydney.",
        "I could not find whether it is Sydney.",
        "Sydney or Canberra",
        "Either Canberra or Sydney.",
        "Sydney/Canberra",
        "It could be Sydney, Perth or Canberra.",
        "Sydney, Perth, Hobart, Canberra",
        "Is it Sydney?",
        "Canberra (not Sydney)",
        "Canberra rather than Sydney",
        "Although Sydney is larger, it is Canberra.",
        "It is Canberra, while Sydney is the largest city.",
        "The capital is Canberra, which is near Sydney.",
        "Canberra. Sydney is the largest city.",
        "The capital of Australia is Canberra. Sydney is its largest city.",
        "Sydney is the largest city. The capital of Australia is Canberra.",
        "Sydney is the largest city. However, Canberra has the parliament.",
        "Sydney is the largest city. The capital is Canberra.",
        "It is Sydney. Wait, it is Canberra.",
        "The answer is Sydney. No, Canberra.",
        "Let me think. Sydney has the harbour. Parliament sits in Canberra.",
        "Some cities:\n- Sydney\n- Canberra",
        "Sydney is large.\n\n**Canberra**",
        "I opened the page on Sydney. " + "It says little. " * 200 + "It is Canberra.",
        "<think>It is Sydney",
        "```python\ncity = 'Sydney'\n```",
        "print(find('Sydney'))",
        "North Sydney",
        "Sydney Harbour",
        "Port Sydney",
        "The University of Sydney",
    ],
)
def test_a_mention_that_is_not_the_answer_proves_nothing(text):
    assert compare(["Sydney"], text, CAPITAL).likeness == "unknown"


@pytest.mark.parametrize(
    ("question", "alias", "text"),
    [
        ("", "C++", "C"),
        ("", "C", "C#"),
        ("", "A+", "A-"),
        ("", "vitamin A", "vitamin"),
        ("", "A", "It is a mammal."),
        ("", "x > 3", "x < 3"),
        ("", "f(a[0])", "f(a)[0]"),
        ("", "] )", ") ]"),
        ("", "-rf", "rf"),
        ("", "1 2", "12"),
        ("", "A, C", "C"),
        ("", "A1", "1"),
        ("", "True, False", "False, True"),
        ("", "True, True", "True"),
        ("", "ms", "m/s"),
        ("", "HTTP", "HTTPS"),
        ("", "sea lion", "lion"),
        ("", "1000", "1e3"),
        ("", "0.5", "It is 50%."),
        ("", "5", "He has 3 pens. He buys 2. He has 5 pens."),
        ("", "3, 5", "5, 3"),
        ("", "5 km", "5 m"),
        ("", "5 mW", "5 MW"),
        ("", "10", "10-12"),
        ("", "10", "more than 10"),
        ("", "1", "It is one of the largest."),
        ("", "3", "He has 3 pens. He buys 2. He has 5 pens."),
        ("", "4 July 1776", "1776"),
        ("", "03/04/2020", "04/03/2020"),
        ("", "Henry V", "Henry VI"),
        ("", "Apollo", "Apollo 13"),
        ("", "iron (II) oxide", "iron (III) oxide"),
        ("", "York", "New York"),
        ("", "carbon", "It is carbon monoxide."),
        ("", "cancer", "lung cancer"),
        ("", "toxic", "non-toxic"),
        ("", "correct", "It is partially correct."),
        ("", "card_lost", "card_lost_abroad"),
        ("", "joy", "joy, anger"),
        ("", "red and green", "red, green and blue"),
        ("", "red and green", "red"),
        ("", "red and green", "red or green"),
        ("", "milk chocolate", "chocolate milk"),
        ("", "from Rome to Milan", "from Milan to Rome"),
        ("", "the price will rise", "The price will not rise."),
        ("", "the price will not rise", "The price will rise."),
        ("", "demand rises and supply falls", "supply rises and demand falls"),
        ("", "heat flows in the rod", "heat flows from the rod"),
        ("", "the cell is attacked by the virus", "the cell attacked the virus"),
        ("", "no", "There is no way to tell."),
        ("", "yes", "Yes and no."),
        ("", "yes", "Yes, but really no."),
        ("", "北京", "不是北京"),
        ("", "京都", "東京都"),
        (WHO, "John Quincy Adams", "John Couch Adams"),
        (WHO, "Emily Brontë", "Charlotte Brontë"),
        (WHO, "Julia Roberts", "Julian Roberts"),
        (WHO, "Alexandre Dumas Jr.", "Alexandre Dumas Sr."),
        (WHO, "King George", "Queen George"),
        ("Where is it?", "Paris, Texas", "Paris, France"),
        ("Which lake?", "Lake Victoria", "Mount Victoria"),
        ("Sort these: pear, fig", "fig, pear", "pear, fig"),
        ("What is the plural of mouse?", "mice", "mouse"),
        ("Write 14 in Roman numerals.", "XIV", "14"),
        ("Who succeeded Nero?", "Nero", "Galba succeeded Nero."),
        (LARGER, "Mars", "Venus is larger than Mars."),
        (LARGER, "Mars", "Mars is smaller than Venus."),
        (MOOD, "positive", "It opens on a positive note and ends negative."),
        (MOOD, "positive", "Negative. The only positive thing is the bread."),
        (MOOD, "positive", "very positive"),
    ],
)
def test_another_thing_is_not_taken_for_the_answer(question, alias, text):
    assert compare([alias], text, question).likeness == "unknown"


@pytest.mark.parametrize(
    ("alias", "text", "words"),
    [
        ("1967", "It opened in 1966.", "1966"),
        ("5", "-5", "-5"),
        ("1.5", "15", "15"),
        ("twenty", "twenty-one", "twenty-one"),
        ("5", "5 million", "5 million"),
        ("4 July 1776", "On July 2, 1776.", "July 2, 1776"),
        ("yes", "No, it does not.", "No"),
        ("false", "The statement is true.", "true"),
    ],
)
def test_a_value_is_shown_to_differ(alias, text, words):
    match = compare([alias], text)
    assert (match.likeness, match.words) == ("different", words)


def test_only_a_part_of_a_longer_statement_is_a_mention():
    assert compare(["Oslo"], "It is Oslo.") == Match("likely", "Oslo", None, is_mention=True)
    assert compare(["Mo Yan"], "Yan Mo") == Match("likely", "Yan Mo", "word order")


def test_a_sorted_list_may_not_hold_a_word_twice():
    question, key = "Sort these words: pear fig apple lime kiwi", "apple fig kiwi lime pear"
    assert compare([key], "apple fig kiwi kiwi lime pear", question).likeness == "unknown"
    assert compare([key], "apple, fig, kiwi, lime, pear", question).likeness == "equal"


def test_one_alias_is_found_among_thousands_in_a_long_reply():
    aliases = [f"Station {number}" for number in range(3000)]
    reply = "Still looking. " * 70_000 + "The answer is station 2718."
    assert compare(aliases, reply).words == "station 2718"


def test_short_answers_that_agree_share_a_key():
    assert value_key("The Beatles.") == value_key("beatles") != value_key("Beatles II")
    assert value_key("twelve") == value_key("12") != value_key("-12")
    assert value_key("A") == value_key("(a)") != value_key("B")
    assert value_key("x < 3") != value_key("x > 3")
    assert value_key("It is hard to say what the answer might be.") is None
    assert value_key(" ") is None
