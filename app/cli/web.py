"""`web`."""

import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from iquery.app.cli.options import CONTEXT, DATA, MODES, with_agent
from iquery.app.cli.output import showing_progress
from iquery.errors import needs_extra

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent

_OPTIONS = (*DATA, *MODES, *CONTEXT)


@with_agent(*_OPTIONS)
def web(
    agent: "IQueryAgent",
    context: Context,
    port: Annotated[int | None, Option(min=0, max=65535, help="Default: 8501, or the next that is free.")] = None,
    browser: Annotated[bool, Option(help="Open the page, when started from a terminal.")] = True,
) -> None:
    """Serve a page to work in, on this computer only."""
    with needs_extra("web"):
        import streamlit  # noqa: F401
    from iquery.app.web.backend import WebBackend
    from iquery.app.web.server import serve

    with showing_progress():
        agent.dataset()  # A source that can't be opened is better told here than on the page.
    agent.close()
    options = {name: context.params[name] for name in _OPTIONS if context.params[name]}
    options["documents"] = [Path(name) for name in options.get("documents", ())]

    def announce(address: str) -> None:
        print(f"iQuery is at {address}\nThe token is its password. Ctrl-C stops it.", flush=True)

    with closing(WebBackend(**options)) as backend, suppress(KeyboardInterrupt):
        serve(backend, port, announce, open_browser=browser and sys.stdout.isatty())
