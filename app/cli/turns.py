"""`ask`, `resume` and `chat`."""

import shlex
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from iquery.app.cli.options import CONTEXT, DATA, MODES, AsJson, ThreadId, ThreadOption, with_agent
from iquery.app.cli.output import EXIT_STATUS, print_error, print_json, showing_progress

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent
    from iquery.records import Turn


@with_agent(*DATA, *MODES, *CONTEXT)
def ask(
    agent: "IQueryAgent",
    question: Annotated[str, Argument(help="In English or Chinese.")],
    thread: ThreadOption = None,
    as_json: AsJson = False,
) -> None:
    """Ask one question."""
    _run(agent, partial(agent.ask, question, thread), as_json, may_prompt=True)


@with_agent(*DATA, *MODES)
def resume(
    agent: "IQueryAgent",
    thread: ThreadId,
    decision: Annotated[
        str | None, Argument(help="approve, approve-rest, edit, revise, ask, reply, retry, switch or quit.")
    ] = None,
    text: Annotated[str | None, Argument(help="Your version, feedback, question, reply or model.")] = None,
    call: Annotated[int | None, Option(metavar="N", help="Which call to edit, where several wait.")] = None,
    pause: Annotated[
        str | None, Option(metavar="ID", help="Refuse the decision unless this pause still waits.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a pause. With no decision: show what waits, or carry on after a failure."""
    _run(agent, partial(agent.resume, thread, decision, text, call, pause_id=pause), as_json, may_prompt=bool(decision))


@with_agent(*DATA, *MODES, *CONTEXT)
def chat(agent: "IQueryAgent", thread: ThreadOption = None) -> None:
    """Hold a conversation in the terminal."""
    agent.thread_id = thread or agent.thread_id
    with showing_progress():
        agent.dataset()
    agent.chat()


def _run(agent: "IQueryAgent", start: "Callable[..., Turn]", as_json: bool, *, may_prompt: bool) -> None:
    from iquery.app.terminal.keyboard import has_terminal

    try:
        if may_prompt and has_terminal() and not as_json:
            from iquery.app.terminal.chat import Chat

            turn = Chat(agent).follow(start)
        else:
            turn = _without_prompts(start, as_json)
    except KeyboardInterrupt:
        print_error(f"Stopped. To carry on from the last finished step: iquery resume {shlex.quote(agent.thread_id)}")
        raise Exit(130) from None
    raise Exit(EXIT_STATUS[turn.status])


def _without_prompts(start: "Callable[..., Turn]", as_json: bool) -> "Turn":
    from iquery.app.terminal.render import show_way_on
    from iquery.app.terminal.text import console
    from iquery.app.terminal.watch import Watch

    screen = None if as_json else console()
    with Watch(screen) as watch, redirect_stdout(sys.stderr if as_json else sys.stdout):  # A user's tool may print.
        turn = start(on_event=watch)
    watch.finish(turn)
    if screen:
        show_way_on(screen, turn)
    else:
        print_json(turn.to_dict())
    return turn
