"""A cell's statements in order, with the names that each reads and binds."""

import ast
from collections.abc import Iterator, Sequence

from iquery.records import Step


def statements(code: str) -> Iterator[ast.AST]:
    """The simple statements, and the heads of the compound ones. Branches and loops are read straight through."""
    lines = ("" if line.startswith("%matplotlib") else line for line in code.split("\n"))
    yield from _flattened(ast.parse("\n".join(lines)))


def names_read(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}


def names_bound(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}


def users_of(position: int, steps: Sequence[Step]) -> list[int]:
    """The later code that worked on an extracted frame, or on what was made from it."""
    names = {steps[position].args.get("df_name")} - {None}
    users = []
    for other, step in enumerate(steps[position + 1 :], position + 1):
        if step.status != "ok":
            continue
        names.discard(step.args.get("df_name"))
        for statement in statements(step.code) if names and step.language == "python" else ():
            if names & names_read(statement):
                users.append(other)
                names |= names_bound(statement)
            elif not isinstance(statement, ast.AugAssign):
                names -= names_bound(statement)
    return list(dict.fromkeys(users))


def _flattened(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.For):
        yield ast.Assign([node.target], node.iter, lineno=node.lineno)
    if not any(isinstance(child, ast.stmt | ast.match_case) for child in ast.iter_child_nodes(node)):
        yield node
        return
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.For) and child in (node.target, node.iter)):
            yield from _flattened(child)
