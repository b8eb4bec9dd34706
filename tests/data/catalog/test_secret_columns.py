import json

import pytest

from iquery.data.catalog.secret_columns import look_secret, named_as_secret
from iquery.data.describe import schema_json
from iquery.data.schema import Column
from support.catalogs import opened, sqlite_file
from support.endpoint import call, say, sql

USERS = """
CREATE TABLE users (id INTEGER, town TEXT, password TEXT, pin INTEGER, extra TEXT);
INSERT INTO users VALUES (1, 'Tromso', 'hunter2', 48213, 'sk-Qz81LmVb73TtRr'), (2, 'Oslo', 'Letmein', 48214, 'none');
CREATE VIEW logins AS SELECT town, password AS word FROM users WHERE password <> '';
CREATE TABLE settings (name TEXT, value TEXT); INSERT INTO settings VALUES ('smtp_password', 'Marmalade')
"""
SECRETS = ["hunter2", "Letmein", "4821", "Qz81Lm", "Marmalade"]


@pytest.mark.parametrize("schema_chars", [12_000, 300], ids=["whole", "chosen"])
def test_no_request_and_no_cache_holds_a_secret(new_agent, endpoint, home, schema_chars):
    path = sqlite_file(USERS)
    slips = ["password = 'hunter'", "extra = 'sk-'", "pin = 'x'", "town = 'LETMEIN'", "town = 'marmalade'"]
    endpoint.script(
        *(call("search_schema", query=text) for text in ("hunter", "sk-Qz", "marmalad", "letmei", "logins")),
        *(sql(f"SELECT id FROM users WHERE {slip}") for slip in slips),
        sql("SELECT town FROM logins WHERE word = 'letmein'"),
        *[say("Nobody.")] * 3,
    )
    turn = new_agent(db=path, schema_chars=schema_chars, max_retries=20).ask("Who is 'HUNTER2', LETMEIN or MARMALADE?")
    assert len(turn.steps) == 11
    cached = [file.read_text() for file in home.glob("cache/profiles/*/*")]
    seen = json.dumps([endpoint.requests, schema_json(opened(path)), cached], default=str)
    assert [secret for secret in SECRETS if secret in seen] == []
    assert "Tromso" in seen
    assert opened(path).primary.values("logins", "town")[0] == ["Oslo", "Tromso"]


def test_names():
    secret = """password PasswordHash user_pwd userpassword passwd api_key APIKey apikey token accessToken
        refresh_tokens client_secret secret_answer private_key salt otp_secret pass card_number cvv2
        密码 登录密码 访问令牌 recovery_codes"""
    ordinary = """token_type password_changed_at secretary tokenizer passenger passport_country bypass product_key key
        keyword token_id asphalt author spin shipping_code card_type pinned zip_code"""
    assert [name for name in secret.split() if not named_as_secret(Column(name, "TEXT", "text"))] == []
    assert [name for name in ordinary.split() if named_as_secret(Column(name, "TEXT", "text"))] == []
    numbers = ["input_tokens", "salt", "password_attempts", "pin", "password"]
    assert [name for name in numbers if named_as_secret(Column(name, "INT", "integer"))] == ["pin", "password"]


@pytest.mark.parametrize(
    ("value", "is_secret"),
    [
        ("$2b$12$" + "a" * 53, True),
        ("pbkdf2_sha256$600000$salt$hash", True),
        ("eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.", True),
        ("postgres://ann:hunter2@db.example/shop", True),
        ('{"password": "hunter2"}', True),
        ("5f4dcc3b5aa765d61d8327deb882cf99", True),
        ("q7Rt2LmZx9Kb4VwNc8Hs1Pd", True),
        ("4111 1111 1111 1111", True),
        ("4111111111111112", False),
        ("12345678-1234-5678-1234-567812345678", False),
        ("NorthAmericaEnterpriseSales2024", False),
        ("ORDER-2024-000123-EU-WEST", False),
        ("task-force-for-urban-planning", False),
        ("https://example.com/a?b=c", False),
        ("I forgot my password again", False),
    ],
)
def test_values(value, is_secret):
    assert look_secret(Column("data", "TEXT", "text"), [value]) == is_secret
