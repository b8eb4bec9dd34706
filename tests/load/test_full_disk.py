"""A disk that fills at each point of a turn: one clear line, nothing lost, and the turn ends once there is space."""

import re
from concurrent.futures import ProcessPoolExecutor

import pytest

from support import load
from support.disks import ask_on_full_disks
from support.endpoint import python, sql

PLANS = {
    "Job before": [sql("SELECT COUNT(*) FROM items")],
    "Job with a large result": [sql("SELECT hex(randomblob(200)) AS noise FROM items"), sql("SELECT 7 AS n")],
    "Job with a large variable": [python("import os\nnoise = os.urandom(200_000)"), python("len(noise) // 28_000")],
}
KILOBYTES_FREE = [0, 16, 40, 64, 96, 128, 176, 224, 288, 352, 448, 640, 2048]


@pytest.mark.parametrize("question", list(PLANS)[1:])
def test_a_full_disk(forks, options, endpoint, question):
    endpoint.otherwise = load.following(PLANS.get)
    with ProcessPoolExecutor(1, forks) as child:
        outcomes = child.submit(ask_on_full_disks, options, question, [1024 * kb for kb in KILOBYTES_FREE]).result()

    right = load.answer(7)
    assert outcomes[0][0] != right and outcomes[-1][0] == right
    for free, (told, earlier, turns) in zip(KILOBYTES_FREE, outcomes, strict=True):
        assert isinstance(told, str), f"with {free} KB free: {told!r}"
        assert told == right or re.fullmatch(r".*\b(space|full)\b.*", told), f"with {free} KB free: {told}"
        assert turns[0] == earlier
        assert [turn.answer for turn in turns[1:]] == [right], f"with {free} KB free"
