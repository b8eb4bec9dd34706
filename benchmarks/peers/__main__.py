"""
iQuery beside LangChain's SQL agent and Vanna, on one scripted endpoint and the same rows. Prints a Markdown table.

    python -m benchmarks.peers [MEASURE ...]

The first run installs the peers under .tools/, with uv. docs/performance.md has the method.
"""

import argparse
import os
import platform
import time

from benchmarks.peers import growth, versus
from benchmarks.peers.arena import open_arena
from benchmarks.peers.table import heading

MEASURES = {
    measure.__name__: measure
    for measure in (
        *(versus.characters, versus.warm, versus.cold, versus.imports),
        *(growth.turns, growth.threads, growth.store, growth.large),
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}; by default, all")
    chosen = parser.parse_args().measures or list(MEASURES)
    if unknown := set(chosen) - set(MEASURES):
        parser.error(f"there is no measure {min(unknown)!r}; choose from {', '.join(MEASURES)}")

    started, load = time.monotonic(), os.getloadavg()[0]
    print(heading(), flush=True)
    with open_arena() as arena:
        for name in chosen:
            for row in MEASURES[name](arena):
                print(row.markdown(), flush=True)
    print(
        f"\nTimes are medians of CPU time, with the time on the clock in brackets. Python {platform.python_version()} "
        f"on {platform.system()}, {os.cpu_count()} cores, load {load:.1f} at the start; "
        f"the run took {time.monotonic() - started:.0f} s."
    )


if __name__ == "__main__":
    main()
