"""All the data that one thread can ask about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from iquery.data.catalog import Catalog
from iquery.data.demo import demo_database, demo_dictionary
from iquery.data.dictionary import read_dictionaries
from iquery.data.limits import DataLimits, table_filters, tightened
from iquery.data.sources.location import Database, as_list
from iquery.data.sources.opening import open_sources
from iquery.errors import ToolError
from iquery.events import Progress, no_progress
from iquery.paths import make_private
from iquery.settings import Settings, load_settings


@dataclass(frozen=True, eq=False)
class Dataset:
    """One catalog a source: a database, some files, or a database with files beside it."""

    catalogs: tuple[Catalog, ...]

    @property
    def primary(self) -> Catalog:
        return self.catalogs[0]

    def catalog(self, source: str | None = None) -> Catalog:
        """The catalog that a tool's `source` argument names."""
        if not source or len(self.catalogs) == 1:
            return self.primary
        for catalog in self.catalogs:
            if catalog.source.name == source:
                return catalog
        names = " or ".join(repr(catalog.source.name) for catalog in self.catalogs)
        raise ToolError(f"There is no source {source!r}. Use {names}.")

    def others(self, catalog: Catalog) -> list[Catalog]:
        return [other for other in self.catalogs if other is not catalog]

    def close(self) -> None:
        for catalog in self.catalogs:
            catalog.source.close()


def open_dataset(
    db: Database | Sequence[Database] | None = None,
    dictionaries: Sequence[str | Path] = (),
    settings: Settings | None = None,
    progress: Progress = no_progress,
    limits: DataLimits | None = None,
) -> Dataset:
    """Without `db`, the demo database, with its own dictionary unless another is given. `limits` are a thread's."""
    settings = settings or load_settings()
    make_private(settings.home)
    is_demo = db is None
    if db is None:
        db, dictionaries = demo_database(settings.home), dictionaries or [demo_dictionary()]
    dictionary = read_dictionaries([Path(path) for path in dictionaries])
    dictionary = replace(dictionary, is_demo=dictionary.text == demo_dictionary().read_text(encoding="utf-8"))
    limits = tightened(limits or {}, settings, as_list(db))
    withheld = {"hide": limits.get("hide", []), "sample_values": limits.get("sample_values", True)}
    settings = settings.model_copy(update=withheld)
    sources = open_sources(db, settings, progress, table_filters(limits))
    if is_demo:  # Its path changes with the generator and with IQUERY_HOME, and its saved queries must stay.
        sources[0].key = "demo"
    return Dataset(tuple(Catalog(source, dictionary, settings) for source in sources))
