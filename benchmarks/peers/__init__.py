"""iQuery beside LangChain's SQL agent and Vanna. docs/performance.md has the method."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))  # For the scripted endpoint.
