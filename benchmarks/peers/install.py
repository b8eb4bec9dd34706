"""Each peer gets an environment of its own under .tools/, at the versions in pins.txt."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from benchmarks.peers import ROOT

PINS = Path(__file__).with_name("pins.txt")
PACKAGES = {"langchain": ["langchain", "langchain-community", "langchain-openai"], "vanna": ["vanna[openai]"]}


@cache
def python_for(contender):
    if contender not in PACKAGES:
        return sys.executable
    folder = ROOT / ".tools" / "peers" / contender
    python, installed = folder / "bin" / "python", folder / PINS.name
    if not (python.exists() and installed.exists() and installed.read_text() == PINS.read_text()):
        print(f"Installing {contender} in {folder}", file=sys.stderr)
        subprocess.run(["uv", "venv", "-q", "--clear", "--python", sys.executable, folder], check=True)
        install = ["uv", "pip", "install", "-q", "--python", python, "--constraints", PINS, *PACKAGES[contender]]
        subprocess.run(install, check=True, cwd=folder)
        installed.write_text(PINS.read_text())
    return str(python)


def pinned(package):
    return dict(line.split("==") for line in PINS.read_text().splitlines() if "==" in line)[package]
