"""Turns a thread into something to hand over: a report, a notebook or a spreadsheet."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from iquery.app.reports.blocks import Document
from iquery.app.reports.compose import compose
from iquery.app.reports.html import document_html
from iquery.app.reports.markdown import document_markdown
from iquery.app.reports.notebook import notebook_json
from iquery.app.reports.options import SHEET_FORMATS, ExportOptions
from iquery.app.reports.sheets import check_fits_excel, write_csv, write_excel
from iquery.app.reports.whole import choose_step, whole_result
from iquery.errors import SetupError
from iquery.paths import replacing, thread_folder
from iquery.records import Step, Summary, Thread
from iquery.settings import Settings

if TYPE_CHECKING:
    from iquery.data.dataset import Dataset


def export_thread(
    thread: Thread,
    path: Path,
    options: ExportOptions | None = None,
    *,
    dataset: Callable[[], "Dataset"],
    settings: Settings,
    summary: Summary | None = None,
) -> Path:
    """Write the format that the extension names. `dataset` is opened only where a query must run again.

    `summary` is of the chosen turns.
    """
    path, options = Path(path).expanduser().absolute(), options or ExportOptions()
    options.check(path)
    try:
        with replacing(path) as draft:
            if path.suffix.lower() in SHEET_FORMATS:
                _write_sheet(thread, choose_step(thread, options), draft, dataset, settings)
            elif path.suffix.lower() == ".ipynb":
                _write_text(notebook_json(thread, options, settings, summary), draft)
            else:
                _write_report(compose(thread, options, summary), draft, path)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error
    return path


def _write_sheet(thread: Thread, step: Step, draft: Path, dataset: Callable[[], "Dataset"], settings: Settings) -> None:
    is_excel = draft.suffix.lower() == ".xlsx"
    folder, check_size = thread_folder(settings.home, thread.id), check_fits_excel if is_excel else None
    with whole_result(step, folder, dataset, settings.timeout, check_size) as (columns, rows):
        (write_excel if is_excel else write_csv)(columns, rows, draft)


def _write_report(document: Document, draft: Path, path: Path) -> None:
    match path.suffix.lower():
        case ".docx":
            from iquery.app.reports.word import write_word

            write_word(document, draft)
        case ".pdf":
            from iquery.app.reports.pdf import write_pdf

            write_pdf(document, draft)
        case ".md":
            _write_text(document_markdown(document, path), draft)
        case _:
            _write_text(document_html(document), draft)


def _write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8", errors="replace")
