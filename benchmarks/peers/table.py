"""The rows of the printed table."""

from dataclasses import dataclass

from benchmarks.peers.install import pinned


@dataclass
class Row:
    measure: str
    iquery: str
    langchain: str = ""
    vanna: str = ""
    ratio: str = ""

    def markdown(self):
        return _line([self.measure, self.iquery, self.langchain, self.vanna, self.ratio])


def heading():
    peers = [f"LangChain {pinned('langchain')}", f"Vanna {pinned('vanna')}"]
    names = ["measure", "iQuery", *peers, "ratio"]
    return f"{_line(names)}\n{_line(['---'] * len(names))}"


def time_text(cost):
    """CPU time, with the time on the clock in brackets."""
    if cost.cpu >= 0.5:
        return f"{cost.cpu:.2f} s ({cost.wall:.2f})"
    return f"{cost.cpu * 1000:.1f} ms ({cost.wall * 1000:.1f})"


def ratio_text(cost, other):
    return f"{cost.cpu / other.cpu:.2f} ({cost.wall / other.wall:.2f})"


def _line(cells):
    return "| " + " | ".join(cells) + " |"
