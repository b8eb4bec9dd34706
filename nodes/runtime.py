"""What a node is given beside the state."""

from dataclasses import dataclass
from pathlib import Path

from iquery.nodes.state import Context
from iquery.nodes.turn.services import Services
from iquery.settings import Settings


@dataclass(frozen=True)
class Run:
    services: Services
    thread_id: str
    context: Context

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def folder(self) -> Path:
        return self.services.folder(self.thread_id)
