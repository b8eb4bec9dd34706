"""The first of two locks against writes: only one statement, of a kind known to read, reaches an engine."""

import logging
import re
from functools import lru_cache
from itertools import pairwise

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from iquery.data.sources import keywords
from iquery.errors import QueryError, Refused
from iquery.text import one_line, shorten

MAX_QUERY_CHARS = 100_000

_READS = (exp.Query, exp.Values, exp.Summarize, exp.Pivot, exp.Table)
_WRITES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.TruncateTable, exp.Set, exp.Into, exp.Command)
_EXECUTABLE_COMMENT = re.compile(r"/\*(?:[MT]?!|\+)", re.I)
_QUOTED = {TokenType.STRING, TokenType.IDENTIFIER, TokenType.NATIONAL_STRING, TokenType.HEREDOC_STRING}

# sqlglot logs a warning for syntax that it only half knows. Here that ends in an error which says so.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@lru_cache(maxsize=512)
def parse_query(sql: str, dialect: str) -> exp.Expr:
    """
    The query's tree, which is cached and must not be changed. Raises `Refused` or `QueryError`.

    EXPLAIN and DESCRIBE give a `Describe` of their subject; SHOW and PRAGMA give an opaque `Command`.
    """
    if len(sql) > MAX_QUERY_CHARS:
        raise Refused(f"The query has {len(sql):,} characters, and the limit is {MAX_QUERY_CHARS:,}. Shorten it.")
    if re.search("[\0\ud800-\udfff]", sql):
        raise QueryError("The query holds a NUL or a broken character. Remove it.")
    # After a leading SHOW or EXPLAIN the tokenizer would hand over the rest unread, so nothing may lead.
    text = f",{sql}"
    grammar = Dialect.get_or_raise(dialect)
    try:
        tokens = grammar.tokenize(text)[1:]
    except SqlglotError:
        raise QueryError("Syntax error: a quote or a comment is never closed.") from None
    if dialect == "mysql":
        _refuse_executable_comments(text, tokens)
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise QueryError("The query is empty. Write one SELECT statement.")
    if any(token.token_type is TokenType.SEMICOLON for token in tokens):
        raise Refused("Only one statement runs at a time, and only one that reads. Send each query by itself.")
    _refuse_side_effects(tokens, dialect)
    return _statement(tokens, text, grammar)


def without_terminator(sql: str, dialect: str) -> str:
    """For engines that reject a closing semicolon. In a query that passed the guard, only comments follow it."""
    tokens = Dialect.get_or_raise(dialect).tokenize(f",{sql}") if ";" in sql else []
    return next((sql[: token.start - 1] for token in tokens if token.token_type is TokenType.SEMICOLON), sql)


def _word(token: Token) -> str:
    """A keyword or bare name in capitals; nothing for what is quoted."""
    return "" if token.token_type in _QUOTED else token.text.upper().partition(" ")[0]


def _refusal(what: str) -> Refused:
    return Refused(f"{what} is not allowed: iQuery only reads. Use SELECT, WITH, SHOW, DESCRIBE or EXPLAIN.")


def _refuse_executable_comments(text: str, tokens: list[Token]) -> None:
    """MySQL runs what stands in /*! */, as MariaDB and TiDB do with /*M! */ and /*T! */.

    A /*+ */ hint can lift the time limit.
    """
    strings = [(token.start, token.end) for token in tokens if token.token_type in _QUOTED]
    for found in _EXECUTABLE_COMMENT.finditer(text):
        if not any(start <= found.start() <= end for start, end in strings):
            raise Refused(f"The server acts on a comment that starts with {found[0]}, so it is not allowed. Remove it.")


def _refuse_side_effects(tokens: list[Token], dialect: str) -> None:
    """Done on tokens, since the parser renames some functions and cannot read INTO OUTFILE."""
    first, forbidden = _word(tokens[0]), keywords.forbidden_functions(dialect)
    if first in keywords.WRITING_STATEMENTS:
        raise _refusal(first)
    nothing = Token(TokenType.VAR, "")
    for before, token, after in zip([nothing, *tokens], tokens, [*tokens[1:], nothing], strict=False):
        previous, word, following = _word(before), _word(token), _word(after)
        # PostgreSQL also calls f(x) when it reads (x).f
        called = following == "(" or (dialect == "postgres" and previous == "." and "_" in token.text)
        if called and forbidden.fullmatch(token.text):
            raise Refused(f"{token.text}() is not allowed: it has side effects or reaches outside the database.")
        if word == "INTO" and previous not in (".", "AS") and dialect != "duckdb":  # DuckDB's is part of UNPIVOT.
            raise _refusal("Writing INTO a table, a file or a variable")
        if (previous, word, following) == ("NEXT", "VALUE", "FOR"):
            raise _refusal("NEXT VALUE FOR")
        if dialect == "mysql" and word == ":=":
            raise Refused("Setting a variable with := is not allowed. Use a window function or a CTE.")
        if dialect == "postgres" and (previous, word, after.token_type) == ("U", "&", TokenType.IDENTIFIER):
            raise Refused('A name written as U&"..." is not allowed. Write the name itself.')


def _statement(tokens: list[Token], text: str, grammar: Dialect) -> exp.Expr:
    first = _word(tokens[0])
    if first in keywords.WRITING_STATEMENTS:
        raise _refusal(first)
    if first in ("EXPLAIN", "DESCRIBE", "DESC") and len(tokens) > 1:
        return exp.Describe(this=_subject(tokens[1:], text, grammar))
    if first in ("SHOW", "PRAGMA") and len(tokens) > 1:
        if first == "PRAGMA":
            _check_pragma(tokens[1:])
        return exp.Command(this=first, expression=text[tokens[1].start : tokens[-1].end + 1])
    if first not in keywords.READING_STATEMENTS:
        raise QueryError(f"Syntax error: a query cannot start with {shorten(tokens[0].text, 40)!r}. Start with SELECT.")
    if first == "TABLE":
        return _statement(grammar.tokenize(query := f"SELECT * FROM {text[tokens[0].end + 1 :]}"), query, grammar)
    tree = _parse(tokens, text, grammar)
    for node in tree.walk():
        if isinstance(node, _WRITES):
            raise _refusal(node.name.upper() if isinstance(node, exp.Command) else node.key.upper())
        if isinstance(node, exp.Lock):
            raise Refused("Locking rows (FOR UPDATE, FOR SHARE) is not allowed. Leave that clause out.")
    if not isinstance(tree, _READS):
        raise _refusal("This statement")
    if type(grammar).__name__ == "SQLite":
        _spell_out_in_table(tree)
    return tree


def _spell_out_in_table(tree: exp.Expr) -> None:
    """SQLite's `x IN name` reads a table, which whoever looks for the tables in the tree must find."""
    for test in list(tree.find_all(exp.In)):
        name = test.args.get("field")
        if isinstance(name, exp.Column | exp.Literal):
            test.set("field", None)
            test.set("query", exp.select("*").from_(exp.table_(name.name, name.text("table") or None)).subquery())


def _subject(tokens: list[Token], text: str, grammar: Dialect) -> exp.Expr:
    """What EXPLAIN or DESCRIBE is about. EXPLAIN ANALYZE runs it, so it must pass as if it stood alone."""
    start = 0
    while start < len(tokens) - 1:
        word, following = _word(tokens[start]), _word(tokens[start + 1])
        if word == "(" and following in keywords.EXPLAIN_OPTIONS:
            start = next((i for i in range(start, len(tokens)) if _word(tokens[i]) == ")"), len(tokens)) + 1
        elif word in keywords.EXPLAIN_OPTIONS and following != ".":
            start += 1
        else:
            break
    rest = tokens[start:]
    if not rest:
        raise QueryError("Syntax error: EXPLAIN needs a query after it.")
    if len(rest) > 1 and _word(rest[0]) in keywords.READING_STATEMENTS | keywords.WRITING_STATEMENTS | {"PRAGMA"}:
        return _statement(rest, text, grammar)
    if len(rest) % 2 == 0 and rest[-1].token_type in (TokenType.VAR, TokenType.IDENTIFIER, TokenType.STRING):
        rest = rest[:-1]  # MySQL's DESCRIBE table column
    if len(rest) % 2 and len(rest) <= 5 and all(dot.token_type is TokenType.DOT for dot in rest[1::2]):
        return exp.table_(*(exp.to_identifier(part.text) for part in rest[::-2]))  # type: ignore[arg-type]
    raise QueryError("Syntax error: EXPLAIN and DESCRIBE take one query or one table's name.")


def _check_pragma(tokens: list[Token]) -> None:
    """`PRAGMA x(1)` sets x, so only pragmas that take a name may have an argument."""
    if len(tokens) > 2 and tokens[1].token_type is TokenType.DOT:
        tokens = tokens[2:]
    name = tokens[0].text.lower()
    if name not in keywords.PRAGMAS_OF_A_NAME and (len(tokens) > 1 or name not in keywords.PRAGMAS_OF_NOTHING):
        raise Refused(f"PRAGMA {name} is not allowed in this form. Only those that read are, such as table_info(name).")


def _parse(tokens: list[Token], text: str, grammar: Dialect) -> exp.Expr:
    try:
        (tree,) = grammar.parser().parse(tokens, text)
    except Exception as error:  # Odd input makes the parser raise more than its own errors.
        if "maximum recursion depth" in str(error).lower():
            raise Refused("The query is nested too deeply. Flatten it with WITH.") from None
        for token, after in pairwise(tokens):
            if _word(token) in ("(", ")") and _word(after) in ("INSERT", "UPDATE", "DELETE", "MERGE", "DROP", "CREATE"):
                raise _refusal(_word(after)) from None
        raise QueryError(_syntax_message(error)) from None
    if tree is None:
        raise QueryError("The query is empty. Write one SELECT statement.")
    return tree


def _syntax_message(error: Exception) -> str:
    if not isinstance(error, ParseError) or not error.errors:
        return "Syntax error: the query cannot be read. Write it more plainly."
    detail = error.errors[0]
    near = f"{detail['start_context'][-30:]}{detail['highlight']}{detail['end_context'][:20]}".removeprefix(",")
    cause = re.sub(r" but got <Token.*|: '\w+' missing for <class.*", "", detail["description"], flags=re.S)
    cause = cause.replace("Required keyword", "Something is missing")
    return f"Syntax error at {shorten(detail['highlight'], 40)!r} in `{shorten(one_line(near), 100)}`: {cause}."
