"""What nodes need and state cannot hold: connections, clients and secrets. Each is made on first use."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from iquery.data.dataset import Dataset, open_dataset
from iquery.data.saved import SavedQueries
from iquery.data.sources.location import Database, references, same_source, with_credentials
from iquery.errors import SetupError, UsageError
from iquery.events import report_progress
from iquery.models.model import BUILTIN, Model, name_of, open_model
from iquery.models.storable import whole_characters
from iquery.nodes.state import SourceRef
from iquery.paths import replacing, thread_folder
from iquery.records import Json
from iquery.secrets import keep_secret
from iquery.settings import Settings, load_settings
from iquery.tools.tool import Tool
from iquery.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


class Recorder(Protocol):
    def begin_turn(self, place: SourceRef, turn: Json) -> None: ...

    def record_turn(self, place: SourceRef, turn: Json) -> None: ...


@dataclass(frozen=True)
class Workbench:
    """A dataset, and all that is made for it."""

    dataset: Dataset
    toolbox: Toolbox
    saved: SavedQueries
    stamp: object
    models: dict[str, Model] = field(default_factory=dict)


@dataclass
class Services:
    db: Sequence[Database] = field(default=(), repr=False)
    dictionary: Sequence[str | Path] = ()
    model: "str | BaseChatModel | None" = None
    tools: Sequence[Any] = ()
    documents: Sequence[str | Path] = ()  # Text, or the path of a text file.
    learn: bool = True
    overrides: dict[str, Any] = field(default_factory=dict, repr=False)
    project: SourceRef | None = None  # Its source serves a new thread that names none.
    recorder: Recorder | None = None  # None under a server that keeps threads itself.
    _benches: dict[str, Workbench] = field(default_factory=dict, repr=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, repr=False)

    @cached_property
    def settings(self) -> Settings:
        settings = load_settings(**self.overrides)
        keep_secret(settings.api_key.get_secret_value() if settings.api_key else None)
        return settings

    @property
    def model_option(self) -> str | None:
        return name_of(self.model) if self.model else None

    @property
    def is_in_memory(self) -> bool:
        """Then it must be opened on the caller's OS thread: SQLAlchemy gives any other an empty database."""
        return any("memory=" in ref for ref in references([db for db in self.db if not isinstance(db, str | Path)]))

    def folder(self, thread_id: str) -> Path:
        return thread_folder(self.settings.home, thread_id)

    def locate(self, known: SourceRef | None) -> SourceRef:
        """The source of a new question: the one named, else the thread's, the project's, or the environment's."""
        project = (self.project and self.project["project"]) or (known and known["project"]) or None
        if not known and self.project and (self.project["db"] or self.project["dictionary"]):
            known = self.project
        db = references(self.db) if self.db else known["db"] if known else references(self._default_db)
        same = known if known and same_source(db, known["db"]) else None
        dictionary = self.dictionary or (same and same["dictionary"]) or self.settings.dictionary
        reading = self.settings.model_dump(include={"encoding", "date_order", "decimal"}, exclude_none=True)
        return SourceRef(
            db=db,
            dictionary=[str(Path(path).expanduser().absolute()) for path in dictionary],
            project=project,
            reading={**(same["reading"] if same else {}), **reading},
        )

    def check_same_source(self, place: SourceRef) -> None:
        """Code that was written and approved for one source must not run on another."""
        if self.db and not same_source(references(self.db), place["db"]):
            own = ", ".join(place["db"]) or "the demo database"
            raise UsageError(f"This turn is about {own}. Give that as --db, or leave --db out.")

    def bench(self, place: SourceRef, *, fresh: bool = False) -> Workbench:
        """`fresh`: catch up with changes to the data or the dictionary. May raise `SetupError`."""
        key = repr((place["db"], place["dictionary"], place["reading"]))
        with self._lock:
            known = self._benches.get(key)
            if known is None or (fresh and known.stamp != _stamp(place)):
                stamp, settings = _stamp(place), self.settings.model_copy(update=place["reading"])
                dataset = open_dataset(self._reopen(place["db"]), place["dictionary"], settings, report_progress)
                toolbox = Toolbox(dataset, self._own_tools)
                self._benches[key] = Workbench(dataset, toolbox, SavedQueries(dataset, self.settings), stamp)
            bench = self._benches[key]
        for catalog in bench.dataset.catalogs if fresh and bench is known else ():
            catalog.refresh()
        return bench

    def model_named(self, name: str, place: SourceRef) -> Model:
        bench = self.bench(place)
        with self._lock:
            if name not in bench.models:
                bench.models[name] = self._model(name, bench.dataset)
            return bench.models[name]

    def read_documents(self) -> str:
        return whole_characters("\n\n".join(map(_document_text, self.documents)).strip())

    def documents_of(self, thread_id: str) -> str:
        """Kept with the thread, so that a later process gives the model the same context."""
        path = self.folder(thread_id) / "documents.md"
        kept = path.read_text(encoding="utf-8") if path.exists() else ""
        given = self.read_documents()
        if given and given != kept:
            with replacing(path) as draft:
                draft.write_text(given, encoding="utf-8")
        return given or kept

    def close(self) -> None:
        with self._lock:
            while self._benches:
                self._benches.popitem()[1].dataset.close()

    @property
    def _default_db(self) -> list[Database]:
        return [self.settings.db] if self.settings.db else []

    @cached_property
    def _own_tools(self) -> list[Tool]:
        specs = [*self.tools, *self.settings.tools]
        if not specs:
            return []
        from iquery.tools.custom.tool import user_tools

        return user_tools(specs)

    def _reopen(self, refs: list[str]) -> Sequence[Database] | None:
        if not refs:
            return None
        if self.db and references(self.db) == refs:
            return self.db
        return with_credentials(refs, [*self.db, *self._default_db], self.settings)

    def _model(self, name: str, dataset: Dataset) -> Model:
        if self.model and not isinstance(self.model, str) and name == self.model_option:
            return open_model(self.model, self.settings)
        if name == BUILTIN:
            from iquery.models.builtin import BuiltinAnalyst

            return Model(name, BuiltinAnalyst(dataset=dataset), self.settings)
        return open_model(name, self.settings)


def _stamp(place: SourceRef) -> list[tuple[str, int, int]]:
    """Changes when a dictionary does. A source notices its own changes."""
    paths = map(Path, place["dictionary"])
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return [(str(file), (stat := file.stat()).st_mtime_ns, stat.st_size) for file in files if file.is_file()]


def _document_text(document: str | Path) -> str:
    try:
        return document.read_text(encoding="utf-8-sig") if isinstance(document, Path) else document
    except (OSError, UnicodeError) as error:
        raise SetupError(f"The document {document} cannot be read as UTF-8 text: {error}.") from None
