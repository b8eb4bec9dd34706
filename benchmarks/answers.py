"""How the check of figures and claims does on answers that models wrote, right ones and spoilt ones.

    python benchmarks/answers.py [FILE] [--data FOLDER] [--show]

Each line of FILE has `db`, `question`, `queries`, the right answer as `answer` and with workings as `worked`, and
`spoilt`: versions with one mistake, each with its `kind`, `answer`, `worked`, and the `wrong` words.
"""

import argparse
import json
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from iquery.checks import check_answer
from iquery.data.dataset import open_dataset
from iquery.data.describe import schema_context
from iquery.settings import load_settings
from iquery.tools.sql.tool import run_query

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FORMS = {"worked": "with workings", "answer": "with none"}


def built(script, folder):
    path = folder / f"{script.stem}.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script.read_text(encoding="utf-8"))
    return path


def cases_in(file, data, settings):
    """Each case, with what the check is given in a real turn."""
    datasets = {}
    with ExitStack() as opened:
        for case in map(json.loads, filter(str.strip, file.read_text(encoding="utf-8").splitlines())):
            if case["db"] not in datasets:
                path = next((path for path in (file.parent / case["db"],) if path.exists()), data / case["db"])
                path = built(path, settings.home) if path.suffix == ".sql" else path
                datasets[case["db"]] = opened.enter_context(closing(open_dataset(path, settings=settings)))
            dataset = datasets[case["db"]]
            steps = [run_query(dataset.primary, sql, settings) for sql in case["queries"]]
            schema = schema_context(dataset, case["question"], [], settings.schema_chars).text
            yield case, {"steps": steps, "question": case["question"], "reference": schema}


def is_caught(spoilt, right, wrong_words):
    """A mark stands on the wrong words, and is not one that the right answer has too."""
    old = Counter(mark.text for mark in right.faults)
    new = Counter(mark.text for mark in spoilt.faults) - old
    starts = [at for at in range(len(spoilt.text)) if spoilt.text.startswith(wrong_words, at)]
    return any(
        mark.text in new and (not starts or any(mark.start < at + len(wrong_words) and at < mark.end for at in starts))
        for mark in spoilt.faults
    )


def measure(cases, form, show):
    counts, kinds = Counter(), {}
    for case, context in cases:
        started = time.process_time()
        right = check_answer(case[form], **context)
        counts.update(answers=1, passed=not right.warnings, seconds=time.process_time() - started)
        counts.update(figures=len(right.figures), marked=len(right.faults))
        for mark in right.faults if show else ():
            print(f"  {case['id']} {form}: false alarm on {mark.text!r}: {mark.reason}")
        for spoilt in case["spoilt"]:
            caught = is_caught(check_answer(spoilt[form], **context), right, spoilt["wrong"])
            counts.update(spoilt=1, caught=caught)
            kinds.setdefault(spoilt["kind"], []).append(caught)
            if show and not caught:
                print(f"  {case['id']} {form}: missed ({spoilt['kind']}) {spoilt['wrong']!r}")
    return counts, kinds


def share(counts, part, whole):
    return f"{counts[part]} of {counts[whole]} ({counts[part] / max(1, counts[whole]):.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=DATA / "answers" / "answers.jsonl")
    parser.add_argument("--data", type=Path, default=DATA, help="where a `db` lies that is not beside the file")
    parser.add_argument("--show", action="store_true", help="print each miss and each false alarm")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        cases = list(cases_in(options.file, options.data, load_settings(home=home)))
    measured = {name: measure(cases, form, options.show) for form, name in FORMS.items()}
    print("| | right answers that pass with no extra call | right figures marked | spoilt answers caught |")
    print("| --- | --- | --- | --- |")
    for name, (counts, _) in measured.items():
        pairs = [("passed", "answers"), ("marked", "figures"), ("caught", "spoilt")]
        print(f"| {name} | {' | '.join(share(counts, *pair) for pair in pairs)} |")
    for name, (counts, kinds) in measured.items():
        caught = ", ".join(f"{kind} {sum(found)}/{len(found)}" for kind, found in sorted(kinds.items()))
        print(f"\n{name}: {caught}. {1000 * counts['seconds'] / counts['answers']:.0f} ms of CPU an answer.")


if __name__ == "__main__":
    main()
