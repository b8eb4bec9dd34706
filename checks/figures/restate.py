"""An answer written again with the figures of new results, and no model."""

import math
from collections.abc import Sequence
from dataclasses import replace

from iquery.checks.figures.check import CheckedAnswer, check_answer, results_of
from iquery.checks.figures.comparisons import difference_in
from iquery.checks.figures.provenance import quantity_of
from iquery.checks.figures.results.evidence import Evidence
from iquery.checks.figures.results.quantities import Quantity
from iquery.checks.figures.text.mentions import NUMBER
from iquery.checks.figures.text.prose import plain_digits
from iquery.checks.figures.text.spelled import spelled_before
from iquery.checks.figures.wording import Wording
from iquery.records import Figure, Step, Turn
from iquery.text import Language, language_of


def restate_answer(
    turn: Turn,
    steps: Sequence[Step],
    *,
    earlier: Sequence[Turn] = (),
    reference: str = "",
    language: Language | None = None,
) -> CheckedAnswer:
    """`steps` are the turn's, run again. The words stay and are checked anew; a figure whose row is gone is marked."""
    answer, say = turn.answer or "", Wording(language or language_of(turn.question))
    figures = turn.figures
    if any(figure.start is None for figure in figures):  # Stored without provenance, which its own steps still give.
        figures = check_answer(answer, turn.steps, question=turn.question, reference=reference).figures
    results = results_of(steps, earlier, turn.question)
    text, done, known = "", 0, []
    for figure in figures:
        if figure.start is None or figure.end is None or not (figure.cells or figure.origin == "unsupported"):
            continue
        text += answer[done : figure.start]
        quantity = quantity_of(figure, results)
        if quantity and math.isfinite(quantity.value):
            figure = replace(figure, text=_rewritten(figure, quantity, text))
        else:
            figure = replace(
                figure, origin="unsupported", reason=figure.reason or say("gone", place=_lost(figure, results))
            )
        known.append(replace(figure, start=len(text), end=len(text) + len(figure.text)))
        text, done = text + figure.text, figure.end or done
    text += answer[done:]
    checked = check_answer(
        text, steps, question=turn.question, reference=reference, earlier=earlier, known=known, language=language
    )
    lost = {figure.start: figure for figure in known if figure.origin == "unsupported"}
    return replace(checked, figures=[lost.get(figure.start, figure) for figure in checked.figures])


def _lost(figure: Figure, results: Sequence[Evidence]) -> str:
    """The label or column that cannot be found again."""
    gone = (each for each in figure.cells if not quantity_of(replace(figure, formula="{0}", cells=[each]), results))
    place = next(gone, figure.cells[0])
    return " / ".join(map(str, place.label.values())) or place.column


def _rewritten(figure: Figure, quantity: Quantity, before: str) -> str:
    """In the figure's own style. The size of a gap has no sign: the words beside it tell the direction."""
    value, old = quantity.value * figure.scale, plain_digits(figure.text)
    if spelled := spelled_before(before[-40:] + old, len(before[-40:] + old)):
        if spelled.stands_for(abs(value)):
            return figure.text
        return {"percent": f"{value:.0f}%", "times": f"{value:.1f}×"}.get(spelled.form, f"{value:,.0f}")
    if not (found := NUMBER.search(old.replace("*", ""))):
        return figure.text
    was_signed = found["sign"] or found["late_sign"]
    if not difference_in(quantity):
        value = quantity.value * abs(figure.scale)
    elif not was_signed:
        value = abs(value)
    sign = "-" if value < 0 else "+" if was_signed == "+" or (was_signed and difference_in(quantity)) else ""
    is_grouped = "," in found["digits"] or (len(found["digits"].partition(".")[0]) < 4 and before.isascii())
    digits = f"{abs(value):{',' * is_grouped}.{max(0, figure.decimals)}f}"
    if found["exponent"] or (value and not float(digits.replace(",", ""))):
        digits = f"{abs(value):.2g}"
    unit = found.string[max(found.end("digits"), found.end("exponent")) :].replace(found["rest"] or "", "", 1)
    return f"{sign}{found['currency'] or ''}{digits}{unit}{'*' * old.count('*')}"
