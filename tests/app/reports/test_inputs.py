from pathlib import Path

import pytest

from iquery.errors import UsageError

FILES = {
    "data/orders.csv": "id,city\n1,Paris\n",
    "elsewhere/linked.csv": "n\n1\n",
    "first.csv": "id\n1\n",
    "words/deep/orders.md": "# orders\n\nOne row a parcel.\n",
    "policy.md": "Count parcels.",
}


@pytest.fixture
def agent(new_agent):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    Path("data/linked.csv").symlink_to("../elsewhere/linked.csv")
    Path("alias").symlink_to("data")
    new_agent(db="first.csv").ask("How many rows are there?", "t")
    new_agent(db="data", dictionary="words", documents=Path("policy.md")).ask("How many orders are there?", "t")
    return new_agent(db=None)


def test_an_export_never_replaces_what_its_thread_reads(agent):
    for name in [*FILES, "alias/orders.csv", "data/../data/orders.csv", "words/new.md"]:
        with pytest.raises(UsageError, match="this thread's"):
            agent.export(name, "t")
    assert {name: Path(name).read_text() for name in FILES} == FILES

    for _ in range(2):
        agent.export("data/report.html", "t").chmod(0o600)
    assert agent.export("data/report.html", "t").stat().st_mode & 0o777 == 0o600
