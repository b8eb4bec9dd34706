"""The databases and models that were connected on the page. Their passwords and keys stay in this process's memory."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from iquery.app.web.stored import StoredRecord
from iquery.data.sources.location import references
from iquery.errors import UsageError
from iquery.secrets import keep_secret


@dataclass(frozen=True)
class ModelConnection:
    name: str
    url: str = ""  # Empty for the built-in analyst, and for the model that the server was started with.
    has_key: bool = False

    @classmethod
    def typed(cls, provider: str, url: str, name: str, key: str) -> "ModelConnection":
        """The provider goes before a name that could pass for another's, whose client would go elsewhere."""
        url, name = url.strip().rstrip("/"), name.strip()
        if not name:
            raise UsageError("Give the model's name.")
        with suppress(ValueError):
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and parts.hostname and not (parts.username or parts.query):
                is_plain = provider == "openai" and ":" not in name and name != "builtin"
                return cls(name if is_plain else f"{provider}:{name}", url, bool(key.strip()))
        raise UsageError("Write the endpoint as https://host/v1, with no password or key in it.")

    def options(self, key: str) -> dict[str, Any]:
        """For `IQueryAgent`. Both are always given, so that neither is ever paired with the environment's."""
        return {"model": self.name, "base_url": self.url, "api_key": key.strip() or "none"} if self.url else {}


@dataclass
class SavedConnections(StoredRecord):
    """The latest first, and without secrets."""

    databases: list[str] = field(default_factory=list)
    models: list[ModelConnection] = field(default_factory=list)


class Connections:
    def __init__(self, home: Path) -> None:
        self._home, self._path = home, home / "connections.json"
        self.saved = SavedConnections.read(self._path)
        self.urls: dict[str, str] = {}  # As typed, by their references.
        self.keys: dict[ModelConnection, str] = {}

    def add_database(self, url: str) -> str:
        """Returns its reference."""
        (reference,) = references(url)
        self.urls[reference] = url
        self.saved.databases = list(dict.fromkeys([reference, *self.saved.databases]))
        self._save()
        return reference

    def add_model(self, model: ModelConnection, key: str) -> None:
        keep_secret(key.strip())
        self.keys[model] = key
        others = (other for other in self.saved.models if (other.name, other.url) != (model.name, model.url))
        self.saved.models = [model, *others]
        self._save()

    def forget(self, connection: str | ModelConnection) -> None:
        self.urls = {reference: url for reference, url in self.urls.items() if reference != connection}
        self.keys = {model: key for model, key in self.keys.items() if model != connection}
        self.saved.databases = [reference for reference in self.saved.databases if reference != connection]
        self.saved.models = [model for model in self.saved.models if model != connection]
        self._save()

    def lacks_key(self, model: ModelConnection) -> bool:
        return model.has_key and model not in self.keys

    def _save(self) -> None:
        self.saved.write(self._path, self._home)
