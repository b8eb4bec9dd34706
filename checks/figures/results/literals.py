"""The numbers written in a step's code. What was typed in and printed back is no result."""

import ast
import builtins
import warnings
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp

from iquery.checks.figures.text.mentions import values_in
from iquery.data.sources.query import tables_in, tree_of

_SQL_SETTINGS = (exp.Predicate, exp.Limit, exp.Fetch, exp.Offset, exp.Interval, exp.Where, exp.Having, exp.Ntile)
_SQL_WRAPPERS = (exp.Alias, exp.Paren, exp.Neg, exp.Cast, exp.Tuple, exp.Values, exp.Max, exp.Min, exp.Avg)
# Calls that show or hold their arguments, rather than being steered by them.
_CARRIERS = frozenset(
    {"print", "display", "str", "int", "float", "format", "dict", "list", "array", "DataFrame", "Series"}
    | {"bar", "barh", "plot", "pie", "scatter", "text", "annotate", "title", "set_title", "suptitle", "write"}
)
_COSMETIC = frozenset({"round", "figure", "subplots", "savefig", "set_option"})


@dataclass(frozen=True)
class Literals:
    typed: frozenset[float] = frozenset()  # Sizes that go to the output as they were written.
    settings: frozenset[float] = frozenset()  # Thresholds, limits and other choices that an answer may restate.
    reads_data: bool = True


@lru_cache(maxsize=256)
def literals_in(code: str, language: str, dialect: str | None) -> Literals:
    if language == "sql":
        return _in_sql(code, dialect)
    if language == "python":
        return _in_python(code)
    return Literals(settings=_sizes(code))


def _sizes(value: object) -> frozenset[float]:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return frozenset()
    return frozenset(abs(number) for number in values_in(str(value)))


def _in_sql(sql: str, dialect: str | None) -> Literals:
    tree = tree_of(sql, dialect)
    if tree is None:
        return Literals(settings=_sizes(sql))
    typed: set[float] = set()
    settings: set[float] = set()
    for literal in tree.find_all(exp.Literal):
        holder = literal.parent
        while isinstance(holder, _SQL_WRAPPERS) or (isinstance(holder, exp.Round) and literal.arg_key == "this"):
            holder = holder.parent
        if isinstance(literal.find_ancestor(exp.Select, *_SQL_SETTINGS), _SQL_SETTINGS):
            settings |= _sizes(literal.name)
        elif isinstance(holder, exp.Select | exp.From | exp.Subquery | exp.CTE | None):
            if not literal.find_ancestor(exp.Exists):
                typed |= _sizes(literal.name)
        elif not isinstance(holder, exp.Round | exp.Ordered | exp.Group | exp.DataTypeParam | exp.If | exp.Case):
            settings |= _sizes(literal.name) - {0, 1, 100}
    reads_data = not isinstance(tree, exp.Query) or bool(tables_in(tree))
    return Literals(frozenset(typed), frozenset(settings), reads_data)


def _in_python(code: str) -> Literals:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return Literals(settings=_sizes(code))
    reader = _PythonLiterals()
    reader.read(tree, "typed")
    typed = frozenset(reader.found["typed"] - {0, 1})  # Counters start at these.
    return Literals(typed, frozenset(reader.found["setting"]), _reads_data(tree))


class _PythonLiterals:
    """Sorts constants by what surrounds them. A name bound to a constant counts wherever it is used."""

    def __init__(self) -> None:
        self.found: dict[str, set[float]] = {"typed": set(), "setting": set(), "neither": set()}
        self._bound: dict[str, frozenset[float]] = {}

    def read(self, node: ast.AST, role: str) -> None:
        match node:
            case ast.Constant(value):
                self.found[role] |= _sizes(value)
            case ast.Name(name):
                self.found[role] |= self._bound.get(name, frozenset())
            case ast.Assign([ast.Name(name)], value) if not any(isinstance(n, ast.Name) for n in ast.walk(value)):
                constants = (part.value for part in ast.walk(value) if isinstance(part, ast.Constant))
                self._bound[name] = frozenset().union(*map(_sizes, constants))
            case ast.FormattedValue(value):
                self.read(value, role)
            case ast.Call(function, arguments, keywords):
                name = getattr(function, "attr", None) or getattr(function, "id", "")
                inner = role if name in _CARRIERS else "neither" if name in _COSMETIC else "setting"
                self.read(function, role)
                for position, argument in enumerate([*arguments, *keywords]):
                    rounded = isinstance(function, ast.Name) and name == "round" and position == 0
                    styling = name in _CARRIERS - {"DataFrame", "Series", "dict"} and argument in keywords
                    self.read(argument, role if rounded else "neither" if styling else inner)
            case _:
                steers = isinstance(node, ast.Compare | ast.Slice | ast.BinOp | ast.AugAssign)
                inner = "setting" if steers else "neither" if isinstance(node, ast.Subscript) else role
                for child in ast.iter_child_nodes(node):
                    self.read(child, inner)


def _reads_data(tree: ast.AST) -> bool:
    """Whether the code uses anything that it did not define itself."""
    nodes = list(ast.walk(tree))
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    rebound = {
        node.target.id for node in nodes if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name)
    }
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript | ast.Import | ast.ImportFrom | ast.For | ast.comprehension):
            return True
        if isinstance(node, ast.Name) and (node.id not in own - rebound and not hasattr(builtins, node.id)):
            return True
    return False
