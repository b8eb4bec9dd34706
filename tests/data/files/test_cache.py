"""Folders, names, limits and the cache."""

import gzip
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from iquery import IQueryAgent
from iquery.data.files import cache, forget_files, is_data_file, load_files, staging
from iquery.errors import SetupError
from support.files import load, load_text

LOAD = (
    "import sys; from pathlib import Path; from iquery.data.files import load_files;"
    "from iquery.settings import load_settings; database = load_files([Path('data.csv')], load_settings()).database;"
)


def start(code):
    return subprocess.Popen([sys.executable, "-c", LOAD + code], stdout=subprocess.PIPE, text=True)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, encoding="utf-8")


def test_data_files_are_known_by_name():
    assert all(is_data_file(Path(name)) for name in ("a.CSV", "a.tsv.gz", "a.xlsb", "a.parquet", "a.ndjson", "."))
    assert not any(is_data_file(Path(name)) for name in ("a.sqlite", "a.duckdb", "a.db.gz", "a"))


def test_a_folder_loads_its_tables_and_says_what_it_left():
    names = ["a.csv", "~$a.xlsx", ".a.csv", "README.txt", "old/b.csv", "picture.png"]
    write({f"in/{name}": "n\n1\n" for name in names} | {"in/failed.csv": ""})
    loaded = load("in")
    assert loaded.tables == ["a"]
    assert "README.txt, old/" in loaded.said
    assert "failed.csv is empty" in loaded.said


def test_table_names_are_simple_and_distinct():
    tables = {
        "My Sales (v2).csv": "my_sales_v2",
        'it\'s "x".csv': "it_s_x",
        "a[1].csv": "a_1",
        "a1.csv": "a1",
        "销售*.csv": "销售",
        "2024.csv": "t_2024",
        "both.csv": "both_csv",
        "both.tsv": "both_tsv",
        "east/same.csv": "east_same",
        "west/same.csv": "west_same",
    }
    write({name: f"n\n{n}\n" for n, name in enumerate(tables)})
    loaded = load(*tables, "a1.csv", home=Path("it's [my] home"))
    assert sorted(loaded.tables) == sorted(tables.values())
    assert [loaded.rows(table) for table in tables.values()] == [[(n,)] for n in range(len(tables))]


def test_missing_and_empty_places():
    Path("none").mkdir()
    with pytest.raises(SetupError, match="no file or folder"):
        load("gone.csv")
    with pytest.raises(SetupError, match="holds no CSV"):
        load("none")


def test_the_size_limit_holds_for_what_a_file_unpacks_to():
    large = b"1\n" * 2**20
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", large)
    Path("bomb.csv.gz").write_bytes(gzip.compress(large))
    Path("large.csv").write_bytes(large)
    for name in ("bomb.xlsx", "bomb.csv.gz", "large.csv"):
        with pytest.raises(SetupError, match=r"limit of 1 MB.*IQUERY_MAX_FILE_MB"):
            load(name, max_file_mb=1)


def test_a_hit_has_the_same_notes_and_imports_no_reader():
    first = load_text("Title\na,b\n1,2\n")
    written = first.database.stat().st_mtime_ns
    assert load("data.csv") == first
    heavy = "{'duckdb', 'chardet', 'clevercsv', 'python_calamine', 'openpyxl', 'filelock', 'pandas', 'pyarrow'}"
    assert start(f"print({heavy} & set(sys.modules))").communicate()[0] == "set()\n"
    assert first.notes
    assert first.database.stat().st_mtime_ns == written


def test_a_change_is_seen_even_with_the_same_size_and_time():
    first = load_text("n\n1\n")
    before = Path("data.csv").stat()
    Path("data.csv").write_text("n\n2\n")
    os.utime("data.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load("data.csv").rows() == [(2,)]
    assert not first.database.exists()


def test_the_copy_of_a_deleted_file_is_dropped():
    first = load_text("n\n1\n", "gone.csv")
    kept = load_text("n\n1\n", "kept.csv")
    Path("gone.csv").unlink()
    load_text("n\n2\n")
    assert (first.database.exists(), kept.database.exists()) == (False, True)


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        (".duckdb", lambda content: b"cut"),
        (".duckdb", lambda content: content[:20_000] + bytes(len(content) - 20_000)),
        (".json", lambda content: b"[]"),
        (".json", lambda content: content.replace(b'"notes": []', b'"notes": 5')),
    ],
)
def test_a_damaged_copy_is_made_again(suffix, damage):
    path = load_text("n\n1\n").database.with_suffix(suffix)
    path.write_bytes(damage(path.read_bytes()))
    loaded = load("data.csv")
    assert (loaded.rows(), loaded.notes) == ([(1,)], [])


def test_damage_that_the_file_system_does_not_report_is_found_on_opening(monkeypatch):
    monkeypatch.setattr(cache, "_state", lambda path: [path.stat().st_size])
    database = load_text("n\n1\n").database
    database.write_bytes(database.read_bytes()[:12_288].ljust(database.stat().st_size, b"x"))
    with IQueryAgent(db="data.csv") as agent:
        assert agent.sql("SELECT n FROM data").rows == [[1]]


def test_forgetting_removes_every_copy_of_those_files_and_no_other(settings):
    copies = [load_text("n\n1\n").database, load("data.csv", decimal=",").database]
    other = load_text("n\n2\n", "other.csv").database
    Path("data.csv").unlink()
    forget_files([Path("data.csv"), Path("shop.sqlite")], settings)
    assert [path.exists() for path in (*copies, other)] == [False, False, True]


def test_processes_that_start_together_load_once():
    write({"data.csv": "n\n1\n"})
    processes = [start("print(database, database.stat().st_mtime_ns)") for _ in range(3)]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_a_killed_load_leaves_nothing_behind(home):
    write({"data.csv": "n\n" + "1\n" * 200_000})
    with start("") as process:
        while not any(home.glob("cache/files/*/scratch/draft.duckdb")):
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    loaded = load("data.csv")
    assert loaded.query("SELECT count(*) FROM data") == [(200_000,)]
    assert sorted(path.suffix for path in loaded.database.parent.iterdir()) == [".duckdb", ".json"]


def test_progress_runs_forward_to_the_end(settings, monkeypatch):
    monkeypatch.setattr(staging, "_QUIET_SECONDS", 0)
    write({"in/a.csv": "x,y\n1,2\n", "in/b.jsonl": '{"z": 1}\n'})
    reports = []
    load_files([Path("in")], settings, lambda label, share: reports.append((share, label)))
    assert reports == sorted(reports)
    assert (reports[0][1], reports[-1]) == ("Loading a.csv", (1, "Loading b.jsonl"))


def test_a_file_that_changes_during_the_load_is_not_cached(settings, monkeypatch):
    monkeypatch.setattr(staging, "_QUIET_SECONDS", 0)
    write({"data.csv": "n\n1\n"})
    with pytest.raises(SetupError, match="changed while"):
        load_files([Path("data.csv")], settings, lambda label, share: share == 1 and write({"data.csv": "n\n22\n"}))
    assert load("data.csv").rows() == [(22,)]
