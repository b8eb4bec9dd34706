import pytest

from iquery.errors import SetupError
from iquery.settings import load_settings


def test_an_argument_beats_the_environment_which_beats_dotenv(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("IQUERY_MODEL=a\nIQUERY_TIMEOUT=1\nOPENAI_BASE_URL=http://a\n", encoding="utf-8-sig")
    monkeypatch.setenv("IQUERY_TIMEOUT", "2")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://b")
    settings = load_settings(base_url="http://c", model=None)
    assert (settings.model, settings.timeout, settings.base_url) == ("a", 2, "http://c")


def test_a_pasted_key_is_trimmed_and_never_shown(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up\n")
    settings = load_settings(db="mysql://me:made-up@localhost/shop")
    assert settings.api_key.get_secret_value() == "sk-made-up" and "made-up" not in repr(settings)


@pytest.mark.parametrize("value", ["inf", "0", "soon"])
def test_a_bad_value_names_its_variable(monkeypatch, value):
    monkeypatch.setenv("IQUERY_MODEL_TIMEOUT", value)
    with pytest.raises(SetupError, match="IQUERY_MODEL_TIMEOUT"):
        load_settings()


def test_a_dotenv_in_utf16_is_named(tmp_path):
    (tmp_path / ".env").write_text("IQUERY_MODEL=a\n", encoding="utf-16")
    with pytest.raises(SetupError, match=r"\.env"):
        load_settings()
