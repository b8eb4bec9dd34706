"""Turns a thread into something to hand over: a report, a notebook or a spreadsheet."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from iquery.app.reports.compose import compose
from iquery.app.reports.html import document_html
from iquery.app.reports.markdown import document_markdown
from iquery.app.reports.notebook import notebook_json
from iquery.app.reports.sheets import check_fits_excel, write_csv, write_excel
from iquery.app.reports.whole import choose_step, whole_result
from iquery.errors import SetupError, UsageError, needs_extra
from iquery.paths import replacing
from iquery.records import Step, Summary, Thread
from iquery.settings import Settings

if TYPE_CHECKING:
    from iquery.data.dataset import Dataset

REPORT_FORMATS = (".html", ".docx", ".md", ".ipynb")
SHEET_FORMATS = (".csv", ".xlsx")


def check_export(path: Path, *, summarize: bool = False, step: int | None = None) -> None:
    """Refuse what cannot work. Call it before paying a model for a summary."""
    kind = path.suffix.lower()
    if kind not in REPORT_FORMATS + SHEET_FORMATS:
        formats = ", ".join(REPORT_FORMATS + SHEET_FORMATS)
        raise UsageError(f"Cannot tell a format from the name {path.name!r}. End it with one of: {formats}.")
    if step is not None and kind in REPORT_FORMATS:
        raise UsageError(f"A {kind} file holds every step. Export to .csv or .xlsx for the result of one.")
    if summarize and kind in SHEET_FORMATS:
        raise UsageError(f"A {kind} file has no place for a summary. Export to .html, .docx or .md.")
    if kind == ".docx":
        with needs_extra("reports"):
            import docx  # noqa: F401


def export_thread(
    thread: Thread,
    path: Path,
    *,
    dataset: Callable[[], "Dataset"],
    settings: Settings,
    summary: Summary | None = None,
    step: int | None = None,
) -> Path:
    """Write the format that the extension names. `dataset` is opened only where a query must run again."""
    path = Path(path).expanduser().absolute()
    check_export(path, summarize=summary is not None, step=step)
    if not thread.turns:
        raise UsageError("This thread has no questions yet. Ask one first.")
    if any(path.resolve() == Path(place).resolve() for place in (*thread.db, *thread.dictionary)):
        raise UsageError(f"{path.name} is this thread's own data. Export to another name.")
    try:
        with replacing(path) as draft:
            if path.suffix.lower() in SHEET_FORMATS:
                _write_sheet(choose_step(thread, step), draft, dataset, settings)
            else:
                _write_report(thread, summary, draft, path, settings)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error
    return path


def _write_sheet(step: Step, draft: Path, dataset: Callable[[], "Dataset"], settings: Settings) -> None:
    is_excel = draft.suffix.lower() == ".xlsx"
    with whole_result(step, dataset, settings.timeout, check_fits_excel if is_excel else None) as (columns, rows):
        (write_excel if is_excel else write_csv)(columns, rows, draft)


def _write_report(thread: Thread, summary: Summary | None, draft: Path, path: Path, settings: Settings) -> None:
    match path.suffix.lower():
        case ".docx":
            from iquery.app.reports.word import write_word

            return write_word(compose(thread, summary), draft)
        case ".ipynb":
            text = notebook_json(thread, settings, summary)
        case ".md":
            text = document_markdown(compose(thread, summary), path)
        case _:
            text = document_html(compose(thread, summary))
    draft.write_text(text, encoding="utf-8", errors="replace")
    return None
