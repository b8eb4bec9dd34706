"""A database URL taken apart. Passwords may be typed raw, which general URL parsers get wrong."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode

from iquery.errors import SetupError
from iquery.secrets import MASK, keep_secret

if TYPE_CHECKING:
    import sqlalchemy

_SCHEME = re.compile(r"([A-Za-z][\w+]+)://")
_OPTIONS_START = re.compile(r"\?(?=[\w.-]+=)")
_SERVER = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^/:@?\s]*))(?::(?P<port>\d{1,5}))?(?:/(?P<database>[^@]*))?")
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|credential|odbc_connect|headers|(?<!ssl)(?<!ssl_)key$", re.I)
_SAME_FAMILY = {"mariadb": "mysql", "postgres": "postgresql"}
_DEFAULT_PORTS = {"mysql": 3306, "postgresql": 5432}
# The other options (time-outs, TLS, character sets) change how the data is reached, and not which data it is.
_IDENTIFYING_OPTIONS = {"host", "port", "user", "dbname", "unix_socket", "service", "options", "schema", "memory"}


def is_url(text: str) -> bool:
    return bool(_SCHEME.match(text))


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str = ""
    password: str = field(default="", repr=False)
    host: str = ""
    port: int | None = None
    database: str = ""
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """Also registers the URL's secrets, so that no later message repeats one."""
        scheme, _, rest = url.strip().partition("://")
        # A password may hold "?x=" and an option may hold "@", so take the first split that makes sense.
        for end in [*(found.start() for found in _OPTIONS_START.finditer(rest)), len(rest)]:
            options = tuple(parse_qsl(rest[end + 1 :], keep_blank_values=True))
            if rest.startswith("/"):
                address = cls(scheme.lower(), database=_decode(rest[1:end]), options=options)
                break
            account, _, location = rest[:end].rpartition("@")
            server = _SERVER.fullmatch(location)
            if server and int(server["port"] or 0) < 2**16:
                user, _, password = account.partition(":")
                host, port = _decode(server["ipv6"] or server["host"]), int(server["port"] or 0) or None
                database = _decode(server["database"] or "")
                address = cls(scheme.lower(), _decode(user), _decode(password), host, port, database, options)
                keep_secret(password)
                break
        else:
            raise SetupError(f"The database URL is not valid. Write it as {scheme}://user:password@host:port/database")
        for secret in address.secrets:
            keep_secret(secret)
        return address

    @property
    def family(self) -> str:
        """The kind of engine, whatever the driver."""
        name = self.scheme.partition("+")[0]
        return _SAME_FAMILY.get(name, name)

    @property
    def secrets(self) -> list[str]:
        given = [self.password, *(value for name, value in self.options if _SECRET_OPTION.search(name))]
        return [secret for secret in given if secret]

    @property
    def source_id(self) -> str:
        """Equal for two spellings of the same server, user and database."""
        host = "localhost" if self.host.lower() in ("", "127.0.0.1", "::1") else self.host.lower()
        port = self.port or _DEFAULT_PORTS.get(self.family)
        options = sorted(option for option in self.options if option[0] in _IDENTIFYING_OPTIONS)
        return f"{self.family}://{self.user}@{host}:{port}/{self.database}?{urlencode(options)}"

    def masked(self) -> Self:
        options = tuple((name, MASK if _SECRET_OPTION.search(name) else value) for name, value in self.options)
        return replace(self, password=self.password and MASK, options=options)

    def with_password(self, password: str) -> Self:
        """Put `password` where a password was masked."""
        names = ("password", "passwd", "pwd")
        options = tuple((name, password if name.lower() in names else value) for name, value in self.options)
        return replace(self, password=self.password and password, options=options)

    def url(self) -> str:
        """With whatever secrets it holds: show and store only `masked().url()`."""
        account = quote(self.user, safe="") + (f":{quote(self.password, safe='*')}" if self.password else "")
        host = f"[{self.host}]" if ":" in self.host else quote(self.host, safe="\\")
        database = re.sub(r"[%@?]", lambda found: quote(found[0]), self.database)
        return (
            f"{self.scheme}://{account and account + '@'}{host}{f':{self.port}' if self.port else ''}"
            f"{database and '/' + database}{'?' if self.options else ''}{urlencode(self.options, safe='*/')}"
        )

    def sqlalchemy_url(self, scheme: str | None = None) -> "sqlalchemy.URL":
        import sqlalchemy

        parts = (self.user or None, self.password or None, self.host or None, self.port, self.database or None)
        return sqlalchemy.URL.create(scheme or self.scheme, *parts).update_query_pairs(list(self.options))


def _decode(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:  # The per cent sign was meant as itself.
        return text
