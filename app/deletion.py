"""Deleting a thread, and all that it left in `IQUERY_HOME`."""

from collections.abc import Sequence
from pathlib import Path

from iquery.app.projects import Project
from iquery.app.terminal.keyboard import forget_typed
from iquery.data.catalog.cache import forget_source
from iquery.data.files import forget_files
from iquery.data.sources.location import source_id
from iquery.errors import SetupError
from iquery.graph.store import ThreadStore
from iquery.paths import frames_folder, remove_tree, thread_folder
from iquery.records import Thread
from iquery.settings import Settings
from iquery.tools.python.tool import close_workspace


def delete_thread(thread: Thread, store: ThreadStore, settings: Settings, own_db: Sequence[str]) -> None:
    """The store's record goes last, so that a deletion that fails can be tried again."""
    folder = thread_folder(settings.home, thread.id)
    with store.hold(thread.id):
        close_workspace(folder)
        try:
            _forget_sources(thread, store, settings)
            questions = {record["question"] for record in store.readable_records(thread.id)}
            forget_typed(settings.home / "history", {thread.title, *questions})
            if thread.project:
                Project(thread.project, settings.home).forget(thread.id)
            else:
                _forget_frames(thread, store, settings, own_db)
            remove_tree(folder)
        except OSError as error:
            raise SetupError(f"Cannot delete {error.filename}: {error.strerror}. Fix that, and delete again.") from None
        store.delete(thread.id)


def _forget_sources(thread: Thread, store: ThreadStore, settings: Settings) -> None:
    """Cached copies and profiles, of each source that the thread has asked about and no other does."""
    in_use = {frozenset(map(source_id, other.db)) for other in store.threads() if other.id != thread.id}
    for db in {tuple(source["db"]) for source in store.sources(thread.id)}:
        if frozenset(map(source_id, db)) not in in_use:
            files = [ref for ref in db if Path(ref).is_absolute()]
            servers = [ref for ref in db if ref not in files and not any(source_id(ref) in each for each in in_use)]
            forget_source(settings.home, [*files, *servers])
            forget_files(list(map(Path, files)), settings)


def _forget_frames(thread: Thread, store: ThreadStore, settings: Settings, own_db: Sequence[str]) -> None:
    """The copy of a DataFrame goes with the last thread on it, unless the deleting agent may still ask it."""
    folder = frames_folder(settings.home).resolve()

    def copies(thread_id: str) -> set[str]:
        return {ref for source in store.sources(thread_id) for ref in source["db"] if Path(ref).is_relative_to(folder)}

    if own := copies(thread.id) - set(own_db):
        for ref in own.difference(*(copies(other.id) for other in store.threads() if other.id != thread.id)):
            remove_tree(Path(ref).parent)
