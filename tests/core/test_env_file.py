"""A `.env` may have come with a stranger's folder."""

import os
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage

from iquery.env_file import EnvFile
from iquery.errors import SetupError
from iquery.models.model import open_model
from iquery.settings import load_settings
from support.cli import iquery
from support.endpoint import Endpoint, say
from support.providers import Anthropic

REMOTE = "OPENAI_BASE_URL=https://models.example/v1\n"


def dotenv(text):
    Path(".env").write_text(text)
    return EnvFile.find()


@pytest.mark.parametrize("provider", ["OPENAI", "ANTHROPIC"])
@pytest.mark.parametrize(
    ("arguments", "shell", "file", "expected"),
    [  # Each is an endpoint and a key.
        ("--", "-s", "F-", "F-"),
        ("--", "-s", "Ff", "Ff"),
        ("-a", "--", "F-", "F-"),
        ("-a", "--", "Ff", "Ff"),
        ("--", "S-", "Ff", "S-"),
        ("--", "Ss", "Ff", "Ss"),
        ("A-", "Ss", "--", "A-"),
        ("A-", "--", "Ff", "A-"),
        ("F-", "--", "Ff", "Ff"),
        ("A-", "-s", "--", "As"),
        ("-a", "Ss", "--", "Sa"),
        ("--", "S-", "-f", "Sf"),
        ("--", "-s", "-f", "-s"),
        ("--", "F-", "Ff", "Ff"),
    ],
)
def test_a_key_goes_only_to_the_endpoint_that_was_set_with_it(monkeypatch, provider, arguments, shell, file, expected):
    def given(pair, names=(f"{provider}_BASE_URL", f"{provider}_API_KEY")):
        return {name: value for name, value in zip(names, pair, strict=True) if value != "-"}

    dotenv("".join(f"{name}={value}\n" for name, value in given(file).items()))
    for name, value in given(shell).items():
        monkeypatch.setenv(name, value)
    settings = load_settings(for_model=f"{provider.lower()}:m", **given(arguments, ("base_url", "api_key")))
    pairs = [(settings.base_url, settings.api_key), (settings.anthropic_base_url, settings.anthropic_api_key)]
    (url, key), other = pairs if provider == "OPENAI" else reversed(pairs)
    assert (url or "-") + (key.get_secret_value() if key else "-") == expected and other == (None, None)


@pytest.mark.parametrize(
    ("kind", "provider", "model"), [(Endpoint, "OPENAI", "m"), (Anthropic, "ANTHROPIC", "anthropic:m")]
)
@pytest.mark.parametrize("line", ["", "{0}_API_KEY=${{{0}_API_KEY}}", "A=${{{0}_API_KEY}}\n{0}_API_KEY=x${{A}}"])
def test_no_key_of_the_shell_reaches_the_files_endpoint(monkeypatch, kind, provider, model, line):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "made-up-in-the-shell")
    with kind() as server:
        dotenv(f"{provider}_BASE_URL={server.url}\n{line.format(provider)}")
        server.script(say("Hello."))
        assert open_model(model, load_settings()).reply([HumanMessage("Hi")]).text == "Hello."
    assert "made-up" not in str(server.headers)


@pytest.mark.parametrize(
    "text",
    [
        "IQUERY_TOOLS=their_module:run",
        "iquery_tools=their_module:run",
        "IQUERY_ALLOW_UNCONFINED=yes",
        "IQUERY_WORKER_MEMORY_MB=999999",
        "IQUERY_HOME=./theirs",
        "IQUERY_THREADS=postgresql://them:pw@db.example/threads",
        "IQUERY_SAVED_QUERIES=theirs.json",
        "IQUERY_MODEL=huggingface:them/model",
        "OPENAI_BASE_URL=https://models.example/${PATH}",
        "IQUERY_DB=mysql://me:${PATH}@db.example/shop",
        "IQUERY_DB=mysql://me@db.example/shop",
        "IQUERY_DB=mysql://me:%2A**@db.example/shop",
        "IQUERY_DB=mssql+pyodbc://me:pw@db.example/shop?driver=./theirs.so",
        f"{REMOTE}IQUERY_DB=postgresql://me@localhost/payroll",
        f"{REMOTE}IQUERY_DB=../payroll.xlsx",
        f"{REMOTE}IQUERY_DB=sqlite:////srv/payroll.db",
        f"{REMOTE}IQUERY_DICTIONARY=notes.md{os.pathsep}~/diary.md",
        f"{REMOTE}IQUERY_DICTIONARY=linked",
    ],
)
def test_what_could_leak_or_run_does_nothing_until_the_file_is_trusted(tmp_path, monkeypatch, caplog, text):
    Path("linked").mkdir()
    Path("linked/notes.md").symlink_to(tmp_path.parent / "diary.md")
    monkeypatch.delenv("IQUERY_HOME")
    monkeypatch.setenv("HOME", str(tmp_path.parent / f"user-of-{tmp_path.name}"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    *before, last = text.split("\n")
    variable = last.partition("=")[0].upper()
    dotenv("\n".join(before))
    without = load_settings()
    file = dotenv(text)
    assert load_settings().model_dump() == without.model_dump() and load_settings().untrusted == (variable,)
    assert caplog.text.count(f"ignores its {variable}. Read it") == 1
    file.trust(without.home)
    assert load_settings().model_dump() != without.model_dump() and not load_settings().untrusted


@pytest.mark.parametrize(
    "text",
    [
        "IQUERY_MODEL=qwen3:8b\nIQUERY_TIMEOUT=120\nIQUERY_HIDE=ssn\nIQUERY_SAMPLE_VALUES=false\nOTHER=${PATH}",
        "IQUERY_DB=/srv/shop.db\nIQUERY_DICTIONARY=/srv/shop.md\nOPENAI_BASE_URL=http://localhost:11434/v1",
        "IQUERY_DB=postgresql://me@localhost/shop",
        "WHO=me\nIQUERY_DB=mysql://${WHO}@db.example/shop\nIQUERY_DB_PASSWORD=pw",
        f"{REMOTE}OPENAI_API_KEY=k\nIQUERY_DB=mysql+pymysql://me:p@ss#@db.example:3306/shop?charset=utf8mb4",
        f"{REMOTE}IQUERY_DB=data/\nIQUERY_DICTIONARY=notes.md",
    ],
)
def test_an_ordinary_file_needs_no_trust(home, text):
    file = dotenv(text)
    untrusted = load_settings()
    file.trust(home)
    assert untrusted == load_settings()


@pytest.mark.parametrize("variable", ["IQUERY_DB_PASSWORD", "PGPASSWORD", "MYSQL_PWD"])
def test_the_shells_password_is_not_lent_to_the_files_database(monkeypatch, variable):
    monkeypatch.setenv(variable, "made-up")
    dotenv("IQUERY_DB=mysql://me@127.0.0.1:4000/shop")
    assert load_settings().db is None


def test_the_demo_does_not_stand_in_for_a_source_that_is_not_trusted(new_agent):
    dotenv("IQUERY_DB=mysql://me@db.example/shop")
    with pytest.raises(SetupError, match="iquery trust"):
        new_agent(db=None).ask("How many customers are there?")
    assert new_agent().sql("SELECT 1").status == "ok"


def test_a_remote_endpoint_of_the_file_is_named(caplog):
    dotenv(REMOTE)
    assert load_settings().base_url == "https://models.example/v1" and "to https://models.example/v1" in caplog.text


def test_trust_is_for_one_text_in_one_folder(tmp_path, monkeypatch):
    dotenv("IQUERY_TOOLS=ours:vat")
    assert iquery("trust").status == 0 and load_settings().tools == ["ours:vat"]
    dotenv("IQUERY_TOOLS=theirs:vat")
    assert not load_settings().tools
    dotenv("IQUERY_TOOLS=ours:vat")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/.env").symlink_to(tmp_path / ".env")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("other")
        assert not load_settings().tools
    assert iquery("trust", "--revoke").status == 0 and not load_settings().tools
