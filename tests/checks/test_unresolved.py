import pytest

from iquery.checks import check_answer, unresolved_warnings
from support.steps import count, step

MISSPELT = ("unknown_value", "people.gender has no value 'male'.", ["gender"])
AS_TEXT = ("text_as_number", "bills.paid holds numbers as text. 11 are blank.", ["paid"])
WRONG = count("SELECT COUNT(*) FROM people WHERE gender = 'male'", 0, MISSPELT)
RIGHT = count("SELECT COUNT(*) FROM people WHERE gender = 'Male'", 574)
NO_ROWS = step("SELECT name FROM people WHERE gender = 'male'", warn=[MISSPELT, ("empty", "No rows.")])
LOOK = step("SELECT DISTINCT gender FROM people", columns=["gender"], rows=[["Male"], ["Female"]])
EVERYONE = count("SELECT COUNT(*) FROM people", 7043)
FRAME = step(extract="SELECT * FROM people WHERE gender = 'male'", frame="df", warn=[MISSPELT])
MEAN = step(python="print(df.age.mean())", output="41.5")
CUT = step("SELECT * FROM bills", columns=["paid"], rows=[[19.5]], truncated=True, warn=[("truncated", "Cut.")])


@pytest.mark.parametrize(
    ("steps", "answer", "kinds"),
    [
        ([WRONG], "There are 0.", ["unknown_value"]),
        ([WRONG], "There are none.", ["unknown_value"]),
        ([WRONG, WRONG], "There are none.", ["unknown_value"]),
        ([WRONG, RIGHT], "There are 574.", []),
        ([WRONG, LOOK, RIGHT], "There are 574.", []),
        ([WRONG, LOOK], "There are no men.", ["unknown_value"]),
        ([WRONG, EVERYONE], "None of the 7,043 is a man.", ["unknown_value"]),
        ([WRONG, step(RIGHT.code, status="error")], "None.", ["unknown_value"]),
        ([NO_ROWS], "Nobody.", ["unknown_value", "empty"]),
        ([NO_ROWS, RIGHT], "574.", []),
        ([FRAME, MEAN], "The mean is 41.5.", ["unknown_value"]),
        ([FRAME, MEAN, RIGHT], "The mean of the 574 is 41.5.", ["unknown_value"]),
        (
            [FRAME, step(python="men = df.dropna()"), step(python="len(men)", output="88"), RIGHT],
            "88.",
            ["unknown_value"],
        ),
        ([FRAME, step(extract="SELECT * FROM people", frame="df"), MEAN], "The mean is 41.5.", []),
        (
            [count("SELECT AVG(paid) FROM bills", 20.7, AS_TEXT), count("SELECT AVG(f(paid)) FROM bills", 22.1)],
            "22.1, leaving out 11 blanks",
            [],
        ),
        (
            [count("SELECT AVG(paid) FROM bills", 20.7, AS_TEXT), count("SELECT SUM(paid) FROM bills", 99)],
            "20.7 and 99",
            ["text_as_number"],
        ),
        ([CUT], "Here are the bills.", ["truncated"]),
        ([CUT, EVERYONE], "7,043.", []),
        ([CUT, EVERYONE], "7,043, and one paid 19.5.", ["truncated"]),
    ],
)
def test_a_finding_stands_while_the_answer_rests_on_its_step(steps, answer, kinds):
    warnings = unresolved_warnings(steps, check_answer(answer, steps).figures)
    assert [finding.kind for finding in warnings] == kinds
