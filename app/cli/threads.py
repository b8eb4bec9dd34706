"""`threads`, `show`, `undo` and `delete`; and `save` and `saved`, for the queries that a user confirms."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Option

from iquery.app.cli.options import DATA, AsJson, ThreadId, with_agent
from iquery.app.cli.output import print_json, print_line

if TYPE_CHECKING:
    from iquery.app.agent import IQueryAgent


@with_agent("project")
def threads(agent: "IQueryAgent", as_json: AsJson = False) -> None:
    """List the stored threads, the latest first."""
    from iquery.app.terminal.text import console, table

    found = agent.threads()
    if as_json:
        return print_json([thread.to_dict() for thread in found])
    if not found:
        return print_line("No threads yet. Start one: iquery ask QUESTION")
    rows = [(t.id, _local(t.updated_at), t.turn_count, t.status, t.project or "", t.title) for t in found]
    return console().print(table(["thread", "updated", "turns", "status", "project", "first question"], rows))


@with_agent("project")
def show(agent: "IQueryAgent", thread: ThreadId, as_json: AsJson = False) -> None:
    """Show a thread's whole record, with its drafts and errors."""
    from iquery.app.terminal.render import show_record, show_way_on
    from iquery.app.terminal.text import console, line

    record, screen = agent.thread(thread), console()
    if as_json:
        return print_json(record.to_dict())
    screen.print(line(f"Thread {record.id}, on {', '.join(record.db) or 'the demo database'}", "dim"), soft_wrap=True)
    for turn in record.turns:
        screen.print()
        show_record(screen, turn)
        show_way_on(screen, turn)
    return None


@with_agent("project")
def undo(agent: "IQueryAgent", thread: ThreadId, as_json: AsJson = False) -> None:
    """Take back a thread's last turn, with its variables."""
    turn = agent.undo(thread)
    print_json(turn.to_dict()) if as_json else print_line(f"Took back turn {turn.number}: {turn.question}")


@with_agent("project")
def delete(agent: "IQueryAgent", thread: ThreadId, as_json: AsJson = False) -> None:
    """Delete a thread, with its variables, pictures, files and cached data."""
    agent.delete(thread)
    print_json({"deleted": thread}) if as_json else print_line(f"Deleted the thread {thread}.")


@with_agent(*DATA)
def save(agent: "IQueryAgent", thread: ThreadId, as_json: AsJson = False) -> None:
    """Confirm a thread's last answer, so that its question and query are kept."""
    entry = agent.save(thread)
    told = f"Saved {entry.id} in {agent.saved_queries(thread).path}: {entry.question}"
    told += f"\nIt serves only as an example: {entry.example_only}." if entry.example_only else ""
    print_json(entry.to_dict()) if as_json else print_line(told)


@with_agent(*DATA)
def saved(
    agent: "IQueryAgent",
    remove: Annotated[str | None, Option(metavar="ID", help="Remove one, by its id or its question.")] = None,
    as_json: AsJson = False,
) -> None:
    """List a source's saved queries, or remove one."""
    from iquery.app.terminal.text import code, console, line

    queries, screen = agent.saved_queries(), console()
    if remove:
        entry = queries.remove(remove)
        return print_json(entry.to_dict()) if as_json else print_line(f"Removed: {entry.question}")
    entries = queries.all()
    if as_json:
        return print_json([entry.to_dict() for entry in entries])
    for entry in entries:
        screen.print(line(f"{entry.id}  {entry.question}", "bold"))
        screen.print(code(entry.sql, "sql", screen))
        if entry.example_only:
            screen.print(line(f"Only an example: {entry.example_only}.", "yellow"))
        screen.print(line(f"Set aside: {entry.problem}\n" if entry.problem else "", "yellow"))
    return print_line(f"{len(entries)} saved in {queries.path}")


def _local(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
