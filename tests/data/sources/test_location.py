from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy
from hypothesis import given
from hypothesis import strategies as st

from iquery.data.sources.address import Address
from iquery.data.sources.location import references, same_source, with_credentials
from iquery.errors import SetupError
from iquery.secrets import redact
from iquery.settings import load_settings

STORED = "mysql://ann:***@db.example/shop"


@pytest.fixture(autouse=True)
def no_passwords(monkeypatch):
    monkeypatch.delenv("MYSQL_PWD", raising=False)
    monkeypatch.delenv("PGPASSWORD", raising=False)


@pytest.mark.parametrize("password", ["p@ss:w/rd", "a/b?c=d#e", "@@//::", "12/34@x", "100%sure", "密码@2024", "a b+c"])
@pytest.mark.parametrize("spell", [str, lambda text: quote(text, safe="")], ids=["raw", "encoded"])
def test_a_password_is_read_raw_or_encoded(password, spell):
    url = f"mysql://ann:{spell(password)}@db.example:3307/shop?program_name=a@b"
    expected = Address("mysql", "ann", password, "db.example", 3307, "shop", (("program_name", "a@b"),))
    assert Address.parse(url) == expected
    assert references(url) == ["mysql://ann:***@db.example:3307/shop?program_name=a%40b"]


@given(st.text(), st.text(), st.text())
def test_an_address_survives_being_written_out(user, password, database):
    address = Address("postgresql", user, password, "::1", 5433, f"a{database}z")
    assert Address.parse(address.url()) == address


def test_secrets_among_the_options_are_masked_and_redacted():
    (stored,) = references("trino://ann@db.example/hive?access_token=t0ken-value&password=other-secret&verify=false")
    assert stored == "trino://ann@db.example/hive?access_token=***&password=***&verify=false"
    assert redact("bad t0ken-value") == "bad ***"


def test_every_spelling_of_a_file_is_its_absolute_path(tmp_path):
    engine = sqlalchemy.create_engine("sqlite:///a b.db")
    spellings = ["a b.db", Path("a b.db"), "sqlite:///a b.db", f"sqlite:///{tmp_path}/a b.db", engine]
    assert references(spellings) == [str(tmp_path / "a b.db")] * 5


def test_the_same_source_whatever_the_password_or_driver():
    assert same_source([STORED], ["mariadb+pymysql://ann:other@DB.example:3306/shop?charset=utf8mb4"])
    assert same_source(["a.csv", "b.csv"], ["b.csv", "./a.csv"])
    for other in ("mysql://bob@db.example/shop", "mysql://ann@db.example/hr", "mysql://ann@db.example:1/shop"):
        assert not same_source([STORED], [other])


def test_a_stored_source_takes_its_secret_from_the_same_source_only(settings):
    same, elsewhere = "mysql+pymysql://ann:right@db.example/shop", "mysql://ann:wrong@other.example/shop"
    assert with_credentials([STORED], [elsewhere, same], settings) == [same]
    assert with_credentials([STORED], [], load_settings(db=same)) == [same]
    with pytest.raises(SetupError, match=r"never stored.*--db.*IQUERY_DB_PASSWORD or MYSQL_PWD"):
        with_credentials([STORED], [elsewhere, STORED], settings)


def test_a_stored_source_takes_its_password_from_the_environment(settings, monkeypatch):
    monkeypatch.setenv("MYSQL_PWD", "p@ss/1")
    assert Address.parse(*with_credentials([STORED], [], settings)).password == "p@ss/1"
    assert Address.parse(*with_credentials([STORED], [], load_settings(db_password="ours"))).password == "ours"


def test_a_source_without_a_secret_needs_none(settings):
    stored = references(["mysql://ann@db.example/shop", "a.csv"])
    assert with_credentials(stored, [], settings) == stored


def test_a_database_in_memory_is_reopened_only_from_its_own_engine(settings):
    engine, other = sqlalchemy.create_engine("sqlite://"), sqlalchemy.create_engine("sqlite://")
    assert with_credentials(references(engine), [other, engine], settings) == [engine]
    with pytest.raises(SetupError, match="was in memory"):
        with_credentials(references(engine), [other], settings)
