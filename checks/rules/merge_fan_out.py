"""A sum or mean of rows that a pandas merge has repeated. The worker tells which merges repeated which columns."""

import ast
from collections.abc import Iterator, Sequence

from iquery.checks.message import UNCHECKED, Message, Subject
from iquery.checks.python.variables import names_bound, statements
from iquery.records import Merge, Step

_ADDS_UP = {"sum", "mean", "median", "cumsum", "nansum", "nanmean", "average", "std", "var"}
_APPLIES = {"agg", "aggregate", "transform", "pivot_table"}
_REMOVES_REPEATS = {"drop_duplicates", "duplicated", "first", "last", "max", "min", "nth", "unique", "idxmax", "idxmin"}
_GIVES_OTHER_VALUES = {
    *_ADDS_UP,
    "agg",
    "aggregate",
    "pivot_table",
    "count",
    "size",
    "nunique",
    "value_counts",
    "len",
    "isna",
    "isnull",
    "notna",
    "notnull",
}

_REPEATED = Message(
    "{column} is added up after a merge that repeats its rows, as the other frame has several rows for one key. "
    "Add it up before the merge, or aggregate the other frame first; validate= makes pandas check a merge.",
    "{column} 是在 merge 之后汇总的，而另一个 DataFrame 中同一个键对应多行，使它被重复计入。"
    "请在 merge 之前汇总，或先聚合另一个 DataFrame；可用 validate= 让 pandas 检查。",
)
_DOUBT = Message("the merge on line {line} repeats rows", "第 {line} 行的 merge 造成了行的重复")
_UNCLEAR = Message("its keys could not be compared", "无法比较其连接键")

Repeated = dict[str, Merge]  # The repeated columns of a frame or a Series, each with the merge that repeated it.


def merge_fan_out(step: Step, earlier: Sequence[Step]) -> Iterator[Message]:
    steps = [each for each in (*earlier, step) if each.status == "ok"]
    if not any(each.merges for each in steps):
        return
    reader = _MergeReader()
    for each in steps:
        reader.read(each)
    for name in dict.fromkeys(reader.added_up):
        yield _REPEATED(column=Subject(name, (name,)))


def unclear_merges(step: Step) -> Iterator[Message]:
    for merge in step.merges:
        if merge.columns is None:
            yield UNCHECKED(doubt=_DOUBT(line=merge.line), reason=_UNCLEAR)


class _MergeReader:
    """Follows the repeated columns through a turn's code, from each merge to where they are added up."""

    def __init__(self) -> None:
        self.added_up: list[str] = []  # By the last step read.
        self._variables: dict[str, Repeated] = {}
        self._merges: list[Merge] = []

    def read(self, step: Step) -> None:
        self.added_up, self._merges = [], step.merges
        self._variables.pop(step.args.get("df_name", ""), None)
        for statement in statements(step.code) if step.language == "python" else ():
            if isinstance(statement, ast.Assign):
                self._assign(statement)
            else:
                self._value(statement)

    def _assign(self, statement: ast.Assign) -> None:
        value = self._value(statement.value)
        for target in statement.targets:
            if isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
                frame = {name: merge for name, merge in self._value(target.value).items() if name not in _texts(target)}
                made = dict.fromkeys(_texts(target.slice), next(iter(value.values()))) if value else {}
                self._variables[target.value.id] = frame | made
            else:
                self._variables |= dict.fromkeys(names_bound(target), value)

    def _value(self, node: ast.AST) -> Repeated:
        match node:
            case ast.Name(id=name):
                return self._variables.get(name, {})
            case ast.Subscript(value=ast.Call(func=ast.Attribute(value=ast.Name() | ast.Call(), attr=name)) as call):
                before, frame = len(self.added_up), self._value(call)
                if name in _ADDS_UP:  # Of all the columns that were added up, only these are used.
                    self.added_up[before:] = _texts(node.slice).intersection(self.added_up[before:])
                return self._chosen(frame, node.slice)
            case ast.Subscript(value=value, slice=chosen):
                return self._chosen(self._value(value), chosen)
            case ast.Attribute(value=value, attr=name):
                frame = self._value(value)
                return frame if name in ("loc", "iloc", "values") else _only(frame, {name})
            case ast.BinOp(left=left, right=right, op=operator):
                sides = [self._value(side) for side in (left, right) if not isinstance(side, ast.Constant)]
                # A price that is repeated, times a quantity that is not, is as it should be.
                is_sound = isinstance(operator, ast.Mult | ast.Div) and not all(sides)
                return {} if is_sound else next(filter(None, sides), {})
            case ast.Call():
                return self._called(node)
        for child in ast.iter_child_nodes(node):
            self._value(child)
        return {}

    def _chosen(self, frame: Repeated, chosen: ast.expr) -> Repeated:
        """After `[...]`, which picks columns, rows, or with `loc` both."""
        if isinstance(chosen, ast.Tuple) and len(chosen.elts) == 2:
            return self._chosen(self._chosen(frame, chosen.elts[0]), chosen.elts[1])
        if isinstance(chosen, ast.Constant | ast.List):
            return _only(frame, _texts(chosen))
        if _REMOVES_REPEATS & _texts(chosen):
            return {}
        tests = [each for each in ast.walk(chosen) if isinstance(each, ast.Compare) and isinstance(each.ops[0], ast.Eq)]
        return _still_repeated(frame, {text for test in tests for text in _texts(test.left)})

    def _called(self, call: ast.Call) -> Repeated:
        name = call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")
        own = self._value(call.func.value) if isinstance(call.func, ast.Attribute) else {}
        given = [self._value(each) for each in (*call.args, *(keyword.value for keyword in call.keywords))]
        if name in ("merge", "join"):
            lines = range(call.lineno, (call.end_lineno or call.lineno) + 1)
            merges = [merge for merge in self._merges if merge.line in lines]
            new = {column: merge for merge in merges for column in merge.columns or ()}
            return {column: merge for frame in (new, own, *given) for column, merge in frame.items()}
        frame, words = own or (given[0] if given else {}), _texts(*call.args, *call.keywords)
        if name == "groupby":
            return _still_repeated(frame, words)
        if not {name, *words} & {"sum", "cumsum", "nansum"}:  # The mean of a row's own copies is unharmed.
            groups = [
                each.args for each in ast.walk(call) if isinstance(each, ast.Call) and "groupby" in _texts(each.func)
            ]
            keys = _texts(*(key for arguments in groups for key in arguments))
            frame = {
                column: merge for column, merge in frame.items() if not (merge.keys and keys.issuperset(merge.keys))
            }
        if name in _ADDS_UP:
            self.added_up += frame
        elif name in _APPLIES:
            self.added_up += _added_by(call, frame)
        if name == "assign":
            made = zip((keyword.arg for keyword in call.keywords), given, strict=False)
            return own | {column: next(iter(value.values())) for column, value in made if column and value}
        if name in _REMOVES_REPEATS and isinstance(call.func, ast.Attribute) and _is_in_place(call):
            self._variables.pop(getattr(call.func.value, "id", ""), None)
        return {} if name in _GIVES_OTHER_VALUES | _REMOVES_REPEATS else frame


def _added_by(call: ast.Call, frame: Repeated) -> list[str]:
    """The columns that `agg` or `pivot_table` adds up."""
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    if getattr(call.func, "attr", "") == "pivot_table":
        keys = _texts(*(options[name] for name in ("index", "columns") if name in options))
        frame = _still_repeated(_only(frame, _texts(options["values"])) if "values" in options else frame, keys)
        return list(frame) if "aggfunc" not in options or _ADDS_UP & _texts(options["aggfunc"]) else []
    pairs = [
        (key, value)
        for each in call.args
        if isinstance(each, ast.Dict)
        for key, value in zip(each.keys, each.values, strict=True)
    ]
    pairs += [(each.elts[0], each.elts[-1]) for each in options.values() if isinstance(each, ast.Tuple) and each.elts]
    if not pairs:
        return list(frame) if _ADDS_UP & _texts(*call.args, *call.keywords) else []
    return [name for column, how in pairs if column and _ADDS_UP & _texts(how) for name in _only(frame, _texts(column))]


def _is_in_place(call: ast.Call) -> bool:
    return any(keyword.arg == "inplace" for keyword in call.keywords)


def _only(frame: Repeated, columns: set[str]) -> Repeated:
    return {name: merge for name, merge in frame.items() if name in columns}


def _still_repeated(frame: Repeated, fixed: set[str]) -> Repeated:
    return {name: merge for name, merge in frame.items() if fixed.isdisjoint(merge.told_apart_by)}


def _texts(*nodes: ast.AST) -> set[str]:
    """The strings and attribute names in some code, by which columns and functions are named."""
    parts = [part for node in nodes for part in ast.walk(node)]
    strings = {part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)}
    return strings | {part.attr for part in parts if isinstance(part, ast.Attribute)}
