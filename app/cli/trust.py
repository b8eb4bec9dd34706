"""`trust`."""

from typing import Annotated

from typer import Option, echo

from iquery.errors import UsageError
from iquery.text import printable


def trust(revoke: Annotated[bool, Option("--revoke", help="Stop trusting it.")] = False) -> None:
    """Let this folder's .env load code, move the stores and loosen safety settings. Read it first."""
    from iquery.env_file import EnvFile
    from iquery.settings import load_settings

    if not (file := EnvFile.find()):
        raise UsageError("There is no .env in this folder.")
    home = load_settings(env_file=False).home
    if revoke:
        file.distrust(home)
    else:
        file.trust(home)
    echo(printable(f"{file.path} is {'no longer trusted' if revoke else 'trusted, until it changes'}."))
