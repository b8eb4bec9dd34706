"""What nodes need and state cannot hold: connections, clients and secrets. Each is made on first use."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

from iquery.data.dataset import Dataset, open_dataset
from iquery.data.files.choices import carried_over, choices_beside, merged
from iquery.data.limits import strictest, tightened
from iquery.data.saved import SavedQueries
from iquery.data.sources.location import Database, references, same_source, with_credentials, with_frames_stored
from iquery.errors import SetupError, UsageError
from iquery.events import report_progress
from iquery.models.model import BUILTIN, Model, check_model, name_of, open_model
from iquery.models.storable import whole_characters
from iquery.nodes.state import SourceRef
from iquery.paths import replacing, thread_folder
from iquery.records import Json
from iquery.secrets import keep_secret
from iquery.settings import TRUST_ADVICE, Settings, load_settings
from iquery.tools.tool import Tool
from iquery.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


class Recorder(Protocol):
    def index(self, turn: Json, status: str) -> None: ...

    def source(self, thread_id: str) -> SourceRef | None: ...

    def add_record(self, turn: Json) -> int: ...

    def newest_record(self, thread_id: str) -> tuple[int, Json]: ...

    def records(self, thread_id: str, last: int, most: int | None = None) -> list[Json]: ...


@dataclass(frozen=True)
class SourceServices:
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
    _offered: list[Database] = field(default_factory=list, repr=False)  # To `locate_instead`, secrets included.
    _pinned: list[list[str]] = field(default_factory=list, repr=False)
    file_choices: dict[str, Json] = field(default_factory=dict)  # Made since, by path.
    _opened: dict[str, SourceServices] = field(default_factory=dict, repr=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, repr=False)

    @classmethod
    def of(
        cls, db: Any, dictionary: Any, model: Any, tools: Any, documents: Any, learn: bool, settings: dict[str, Any]
    ) -> Self:
        """From a caller's arguments, where a list may be a single value or None."""
        if unknown := set(settings) - set(Settings.model_fields):
            raise UsageError(f"There is no argument or setting named {min(unknown)!r}. docs/settings.md lists them.")
        check_model(model)
        services = cls((), _listed(dictionary), model, _listed(tools), _listed(documents), learn, settings)
        services.db = services.stored(db)
        return services

    def stored(self, db: Any) -> list[Database]:
        """A caller's `db` as a list, with its DataFrames copied to where a later process finds them."""
        return with_frames_stored(_listed(db), lambda: self.settings.home)

    @cached_property
    def settings(self) -> Settings:
        settings = load_settings(for_model=self.model_option, **self.overrides)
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
        stays = known and (not self.db or known["db"] in self._pinned)
        db = known["db"] if known and stays else references(self.db or self._default_db)
        if not (db or known) and "IQUERY_DB" in self.settings.untrusted:  # The demo must not answer in its place.
            raise SetupError(f"The source that .env names is not opened until the file is trusted. {TRUST_ADVICE}")
        same = known if known and same_source(db, known["db"]) else None
        dictionary = self.dictionary or (same and same["dictionary"]) or self.settings.dictionary
        return SourceRef(
            db=db,
            dictionary=[str(Path(path).expanduser().absolute()) for path in dictionary],
            project=project,
            reading=self._reading(db, same["reading"] if same else {}),
            limits=tightened(known.get("limits", {}) if known else {}, self.settings, self.db),
        )

    def with_limits_of(self, thread_id: str, source: SourceRef) -> SourceRef:
        """State may lack some of a thread's limits: after a fork or an undo, and in a parent graph."""
        stored = self.recorder.source(thread_id) if self.recorder else None
        return {**source, "limits": strictest(source.get("limits", {}), stored.get("limits", {}) if stored else {})}

    def locate_instead(self, known: SourceRef, db: Any) -> SourceRef:
        """The source on which to repeat a thread: `db` or the one named, with the thread's dictionary and reading."""
        self._offered += (given := self.stored(db))
        source = self.locate(known)
        source["db"] = references(given) or source["db"]
        source["dictionary"] = source["dictionary"] if self.dictionary else known["dictionary"] or source["dictionary"]
        choices = carried_over(known["reading"].get("file_choices", {}), known["db"], source["db"])
        source["reading"] = self._reading(source["db"], known["reading"] | {"file_choices": choices})
        source["limits"] = tightened(source["limits"], self.settings, given)
        return source

    def _reading(self, db: Sequence[str], remembered: Json) -> Json:
        """How the files are read. What a thread was told beats the environment's defaults, but not the caller."""
        defaults = self.settings.reading
        given = {name: value for name, value in defaults.items() if self.overrides.get(name) is not None}
        reading = merged(merged(defaults, remembered), given)
        choices = merged(reading.pop("file_choices", {}), self.file_choices) | choices_beside(db)
        return reading | {"file_choices": choices} if choices else reading

    def pin(self, source: SourceRef) -> None:
        """A thread on this source stays there, though another was named for the rest."""
        self._pinned.append(source["db"])

    def check_same_source(self, source: SourceRef) -> None:
        """Code that was written and approved for one source must not run on another."""
        if self.db and source["db"] not in self._pinned and not same_source(references(self.db), source["db"]):
            own = ", ".join(source["db"]) or "the demo database"
            raise UsageError(f"This turn is about {own}. Give that as --db, or leave --db out.")

    def for_source(self, source: SourceRef, *, fresh: bool = False) -> SourceServices:
        """`fresh`: catch up with changes to the data or the dictionary. May raise `SetupError`."""
        limits = source.get("limits", {})
        key = repr((source["db"], source["dictionary"], source["reading"], limits))
        with self._lock:
            known = self._opened.get(key)
            if known is None or (fresh and known.stamp != _stamp(source)):
                stamp, settings = _stamp(source), self.settings.model_copy(update=source["reading"])
                db = self._reopen(source["db"])
                dataset = open_dataset(db, source["dictionary"], settings, report_progress, limits)
                toolbox = Toolbox(dataset, self._own_tools)
                self._opened[key] = SourceServices(dataset, toolbox, SavedQueries(dataset, self.settings), stamp)
            opened = self._opened[key]
        for catalog in opened.dataset.catalogs if fresh and opened is known else ():
            catalog.refresh()
        return opened

    def model_named(self, name: str, source: SourceRef) -> Model:
        opened = self.for_source(source)
        with self._lock:
            if name not in opened.models:
                opened.models[name] = self._open_model(name, opened.dataset)
            return opened.models[name]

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
            files = json.dumps(self.document_files(thread_id))
            with replacing(path.with_suffix(".json")) as draft:
                draft.write_text(files)
        return given or kept

    def copy_documents(self, thread_id: str, to: str) -> None:
        for kept in self.folder(thread_id).glob("documents.*"):
            with replacing(self.folder(to) / kept.name) as draft:
                draft.write_bytes(kept.read_bytes())

    def document_files(self, thread_id: str) -> list[str]:
        """Where the documents that it was ever given lie."""
        path = self.folder(thread_id) / "documents.json"
        given = [str(document.absolute()) for document in self.documents if isinstance(document, Path)]
        return sorted({*given, *(json.loads(path.read_bytes()) if path.exists() else ())})

    def close(self) -> None:
        with self._lock:
            while self._opened:
                self._opened.popitem()[1].dataset.close()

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
        return with_credentials(refs, [*self.db, *self._offered, *self._default_db], self.settings)

    def _open_model(self, name: str, dataset: Dataset) -> Model:
        if name != BUILTIN:
            return open_model(self.model if self.model and name == self.model_option else name, self.settings)
        from iquery.models.builtin import BuiltinAnalyst

        return Model(name, BuiltinAnalyst(dataset=dataset), self.settings)


def _listed(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _stamp(source: SourceRef) -> list[tuple[str, int, int]]:
    """Changes when a dictionary does. A source notices its own changes."""
    paths = map(Path, source["dictionary"])
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return [(str(file), (stat := file.stat()).st_mtime_ns, stat.st_size) for file in files if file.is_file()]


def _document_text(document: str | Path) -> str:
    try:
        return document.read_text(encoding="utf-8-sig") if isinstance(document, Path) else document
    except (OSError, UnicodeError) as error:
        raise SetupError(f"The document {document} cannot be read as UTF-8 text: {error}.") from None
