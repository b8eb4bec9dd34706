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
    is_subgraph: bool = False  # Then each question finds an empty state, and the parent's messages.

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def folder(self) -> Path:
        return self.services.folder(self.thread_id)
