"""Writes blocks as a PDF, through Typst. They reach `report.typ` as JSON, so no text is ever read as markup."""

import json
import tempfile
from dataclasses import fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib
import typst
from noto_cjk_sans_otc import FONT_PATH

from iquery.app.reports.blocks import Document, Picture, TableBlock
from iquery.app.reports.page_tables import is_short, page_parts
from iquery.errors import SetupError
from iquery.text import printable


def write_pdf(document: Document, path: Path) -> None:
    fonts = [Path(matplotlib.get_data_path(), "fonts", "ttf"), Path(FONT_PATH).parent]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        template = folder / "report.typ"
        template.write_bytes(files(__package__).joinpath(template.name).read_bytes())
        content = json.dumps(_as_json(document, folder), ensure_ascii=False)
        (folder / "report.json").write_text(content, encoding="utf-8", errors="replace")
        try:
            typst.compile(template, output=path, font_paths=fonts)
        except typst.TypstError as error:
            raise SetupError(f"The PDF could not be made ({error.message}). Export to .html, and print it.") from error


def _as_json(value: Any, folder: Path) -> Any:
    """Each block names its `kind`. Pictures go to files in `folder`."""
    match value:
        case str():
            return printable(value)
        case list() | tuple():
            return [_as_json(item, folder) for item in value]
        case Picture(png, description):
            with tempfile.NamedTemporaryFile(suffix=".png", dir=folder, delete=False) as file:
                file.write(png)
            return {"kind": "Picture", "file": Path(file.name).name, "description": description}
        case TableBlock():
            parts = [{**_fields(part, folder), "widths": widths} for part, widths in page_parts(value)]
            return {"kind": "Table", "parts": parts, "is_short": is_short(value)}
    return _fields(value, folder) if is_dataclass(value) else value


def _fields(block: Any, folder: Path) -> dict[str, Any]:
    content = {field.name: _as_json(getattr(block, field.name), folder) for field in fields(block)}
    return {"kind": type(block).__name__, **content}
