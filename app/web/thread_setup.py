"""What a thread is asked with: its data, how its files are read, its model and its modes."""

import copy
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from iquery.app.agent import IQueryAgent
from iquery.app.web.backend import WebBackend
from iquery.app.web.connections import ModelConnection
from iquery.app.web.stored import StoredRecord
from iquery.app.web.uploads import Uploads, is_dictionary
from iquery.data.files import AmbiguousFile
from iquery.data.files.choices import merged
from iquery.data.sources.address import is_url
from iquery.data.sources.location import references, same_source
from iquery.errors import SetupError
from iquery.paths import thread_folder
from iquery.records import Json, Thread


@dataclass
class ThreadChoices(StoredRecord):
    """Made on the page. Where there is none, the thread goes on as it began."""

    modes: dict[str, bool] = field(default_factory=dict)
    model: ModelConnection | None = None
    db: list[str] | None = None
    file_choices: dict[str, Json] = field(default_factory=dict)


@dataclass
class ThreadSetup:
    backend: WebBackend
    thread: Thread
    has_begun: bool

    @property
    def uploads(self) -> Uploads:
        return Uploads(self.backend.settings.home, self.thread.id)

    @property
    def choices(self) -> ThreadChoices:
        return ThreadChoices.read(self._path)

    def choose(self, **changes: Any) -> None:
        replace(self.choices, **changes).write(self._path, self.backend.settings.home)

    @property
    def _path(self) -> Path:
        return thread_folder(self.backend.settings.home, self.thread.id) / "page.json"

    @property
    def db(self) -> list[str]:
        """Of the next question."""
        if (chosen := self.choices.db) is not None:
            return chosen
        return self.thread.db if self.has_begun else self.backend.usual_db

    @property
    def model(self) -> ModelConnection | None:
        """None leaves it to the server and the thread."""
        return self.choices.model or (None if self.has_begun else self.backend.usual_model)

    @property
    def file_choices(self) -> dict[str, Json]:
        return merged(self.thread.reading.get("file_choices", {}), self.choices.file_choices)

    def check_key(self) -> None:
        """No other model may stand in for the thread's own."""
        if self.model and self.backend.connections.lacks_key(self.model):
            raise SetupError(f"The key for {self.model.name} is never stored. Type it again under Model.")

    def agent(self, *, as_it_was: bool = False) -> IQueryAgent:
        """A copy that shares the graph and the connections. Steps that exist need the data `as_it_was`."""
        connections, model = self.backend.connections, self.model
        options = self._source(self.thread.db if as_it_was else self.db) | self._reading(as_it_was)
        agent = copy.copy(
            self.backend.agent(**options, **model.options(connections.keys.get(model, "")) if model else {})
        )
        agent.thread_id, agent.model_name = self.thread.id, model.name if model else None
        return agent

    def _source(self, db: list[str]) -> Json:
        backend, options = self.backend, Json()
        if not same_source(db, backend.own_db):
            options = {"db": backend.with_secrets(db) or None, "dictionary": None}
        if self.uploads.dictionaries or (self.has_begun and options):
            own = self.thread.dictionary if self.has_begun else (backend.options | options).get("dictionary") or ()
            options["dictionary"] = list(dict.fromkeys(map(str, [*own, *self.uploads.dictionaries])))
        return options

    def _reading(self, as_it_was: bool) -> Json:
        """A thread that has begun keeps its own, whatever this server was started with."""
        usual = self.backend.settings.reading
        reading = dict.fromkeys(usual) | self.thread.reading if self.has_begun else usual
        if not as_it_was and (chosen := self.choices.file_choices):
            reading = merged(reading, {"file_choices": chosen})
        return {name: value for name, value in reading.items() if value != usual.get(name)}

    def read_file(self, path: str, how: Json) -> None:
        """Choices that do not fit the file raise, and are dropped."""
        before = self.choices.file_choices
        self.choose(file_choices=merged(before, {path: how}))
        try:
            with suppress(AmbiguousFile):  # That is the next question.
                self.agent().dataset()
        except SetupError:
            self.choose(file_choices=before)
            raise

    def add_file(self, name: str, content: bytes) -> None:
        """The first takes the place of the source that a new thread starts with."""
        path = self.uploads.add(name, content)
        if not is_dictionary(path):
            kept = self.db if self.has_begun or self.choices.db is not None else []
            self.choose(db=list(dict.fromkeys([*kept, *references(path)])))

    def replace_file(self, old: Path, new: Path) -> None:
        new.replace(old)
        if not is_dictionary(old):
            self.choose(db=list(dict.fromkeys(str(old) if Path(each) == new else each for each in self.db)))

    def can_remove(self, source: str) -> bool:
        """A thread that has begun needs some data, and its dictionary."""
        if self.has_begun:
            return source in self.db and len(self.db) > 1
        return self.choices.db is not None or source not in self.db

    def remove(self, source: str) -> None:
        """An upload stays on disk for as long as earlier steps may rest on it."""
        if source in self.db:
            self.choose(db=[each for each in self.db if each != source] or None)
        if not self.has_begun and Path(source) in self.uploads.files:
            Path(source).unlink()

    def use_database(self, db: list[str]) -> None:
        """In place of any other but the uploads, and for new threads too."""
        self.choose(db=[*db, *(each for each in self.db if not is_url(each) and Path(each) in self.uploads.files)])
        self.backend.usual_db = db

    def use_model(self, model: ModelConnection) -> None:
        self.choose(model=model)
        self.backend.usual_model = model
