"""The model's instructions and examples as text files, and the code that fills them in."""

from functools import cache
from importlib.resources import files
from string import Template


@cache
def _template(name: str) -> Template:
    return Template(files(__package__).joinpath("text", f"{name}.md").read_text(encoding="utf-8").strip())


def prompt(name: str, /, **values: str) -> str:
    """The text of `text/<name>.md`, with each `$value` filled in."""
    return _template(name).substitute(values)
