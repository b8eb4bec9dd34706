"""
How often `iquery explain` names the cause that operators gave, on real incidents in a video service.

    python benchmarks/incidents.py FOLDER [--minutes N] [--show]

FOLDER holds cases.jsonl and a CSV file for each incident: the data of RobustSpot (MIT), from shaido987/riskloc.
Each incident's minute is compared with all the minutes before it. The first cause must be exactly the operators'.
"""

import argparse
import json
import tempfile
from contextlib import closing
from pathlib import Path

from iquery.data.dataset import open_dataset
from iquery.data.metrics import SemanticLayer
from iquery.data.metrics.change import explain_change
from iquery.settings import load_settings


def first_cause(file, minute, minutes_before, settings):
    before = f"min < {minute}" + (f" AND min >= {minute - 60 * minutes_before}" if minutes_before else "")
    with closing(open_dataset(file, settings=settings)) as dataset:
        change = explain_change(SemanticLayer.of(dataset.primary), "SUM(value) / SUM(cnt)", before, f"min = {minute}")
    return change.causes[0].segment if change.causes else {}


def as_text(segment):
    return {column: str(value) for column, value in segment.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each miss")
    parser.add_argument("--minutes", type=int, help="compare with only so many of the minutes before")
    args = parser.parse_args()
    cases = [json.loads(line) for line in (args.folder / "cases.jsonl").read_text().splitlines()]
    outcomes = dict.fromkeys(["exact", "wider", "narrower", "other", "none"], 0)
    with tempfile.TemporaryDirectory() as home:
        for case in cases:
            found = as_text(
                first_cause(args.folder / case["file"], case["minute"], args.minutes, load_settings(home=home))
            ).items()
            given = as_text(case["cause"]).items()
            tests = {"exact": found == given, "none": not found, "wider": found < given, "narrower": found > given}
            outcome = next((name for name, holds in tests.items() if holds), "other")
            outcomes[outcome] += 1
            if args.show and outcome != "exact":
                print(f"{case['file']}: {dict(found)}, and the operators named {dict(given)}")
    print(f"{outcomes['exact']} of {len(cases)} exact ({outcomes['exact'] / len(cases):.0%}): {outcomes}")


if __name__ == "__main__":
    main()
