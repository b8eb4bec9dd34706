"""A semantic model in the Apache Ossie format, YAML or JSON. A malformed part is reported, and the rest read."""

from collections.abc import Callable
from pathlib import Path

import yaml

from iquery.data.dictionary.entries import (
    Dictionary,
    DictionaryEntry,
    LogicalField,
    LogicalTable,
    Relationship,
    plain_column,
)
from iquery.data.schema import Term
from iquery.errors import SetupError
from iquery.text import one_line

# As sqlglot names them, the most portable first. The format's other languages are not SQL.
_DIALECTS = {"ANSI_SQL": "", "SNOWFLAKE": "snowflake", "DATABRICKS": "databricks", "BIGQUERY": "bigquery"}
_MOST_PARTS = 100_000  # YAML's aliases let a small file repeat a part without end.


class _Malformed(Exception):
    pass


class _Part:
    """A mapping of the file, read from YAML's nodes: they know their lines, and leave `no` and `2024` as text."""

    def __init__(self, node: yaml.Node | None) -> None:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        self.line = node.start_mark.line + 1 if node else 0
        self._nodes: dict[str, yaml.Node] = {str(key.value): value for key, value in pairs}

    def text(self, key: str) -> str:
        node = self._nodes.get(key)
        return node.value.strip() if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null") else ""

    def required(self, key: str) -> str:
        if not (text := self.text(key)):
            raise _Malformed(f"it has no {key}")
        return text

    def part(self, key: str) -> "_Part":
        return _Part(self._nodes.get(key))

    def items(self, key: str) -> list[yaml.Node]:
        return _listed(self._nodes.get(key))

    def texts(self, key: str) -> tuple[str, ...]:
        return _texts(self._nodes.get(key))

    @property
    def description(self) -> str:
        said = [self.text("description"), self.text("ai_context"), self.part("ai_context").text("instructions")]
        return one_line("; ".join(filter(None, said)))

    @property
    def synonyms(self) -> list[str]:
        return list(self.part("ai_context").texts("synonyms"))

    def expression(self) -> tuple[str, str]:
        """Its SQL and that SQL's dialect."""
        given = {each.text("dialect").upper(): each for each in map(_Part, self.part("expression").items("dialects"))}
        for name, dialect in _DIALECTS.items():
            if name in given:
                return given[name].required("expression"), dialect
        if given:
            raise _Malformed(f"its expression is in {', '.join(given)} only, and iQuery runs SQL")
        return self.required("expression"), ""


def _listed(node: yaml.Node | None) -> list[yaml.Node]:
    if node is None or node.tag.endswith(":null"):
        return []
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


def _texts(node: yaml.Node | None) -> tuple[str, ...]:
    return tuple(each.value for each in _listed(node) if isinstance(each, yaml.ScalarNode))


def read_semantic_model(text: str, file: Path) -> Dictionary:
    try:
        root = _Part(yaml.compose(text.expandtabs(2) if file.suffix.lower() == ".json" else text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        cause = one_line(str(error).replace('in "<unicode string>",', "at"))
        raise SetupError(f"The semantic model {file} cannot be read: {cause}") from None
    reader = _ModelReader(file)
    reader.each(root, "semantic_model", reader.model)
    said = "\n".join(entry.text for entry in reader.entries)
    return Dictionary(
        said, tuple(reader.entries), tuple(reader.tables), tuple(reader.relationships), tuple(reader.faults)
    )


class _ModelReader:
    def __init__(self, file: Path) -> None:
        self.entries: list[DictionaryEntry] = []
        self.tables: list[LogicalTable] = []
        self.relationships: list[Relationship] = []
        self.faults: list[str] = []
        self._file, self._headings, self._parts = file, ("",), 0

    def each(self, parent: _Part, key: str, read: Callable[[_Part], None]) -> None:
        for part in map(_Part, parent.items(key)):
            self._parts += 1
            if self._parts > _MOST_PARTS:
                raise SetupError(f"The semantic model {self._file} has more than {_MOST_PARTS:,} parts.")
            try:
                read(part)
            except _Malformed as error:
                self.faults.append(f"{self._place(part)}: {part.text('name') or f'an item of {key}'}: {error}.")

    def model(self, part: _Part) -> None:
        if not part.items("datasets"):
            raise _Malformed("it has no datasets")
        if part.description:
            self.entries.append(DictionaryEntry(self._headings, part.description))
        self.each(part, "datasets", self._dataset)
        self.each(part, "relationships", self._relationship)
        self.each(part, "metrics", self._metric)

    def _dataset(self, part: _Part) -> None:
        fields: list[LogicalField] = []
        described: list[_Part] = []

        def read_field(field: _Part) -> None:
            fields.append(LogicalField(field.required("name"), *field.expression(), self._place(field)))
            described.append(field)

        name, source = part.required("name"), part.required("source")
        self.each(part, "fields", read_field)
        unique_keys = tuple(map(_texts, part.items("unique_keys")))
        table = LogicalTable(name, source, part.texts("primary_key"), unique_keys, tuple(fields), self._place(part))
        self.tables.append(table)
        if table.is_query:
            about = f"{name}, in metrics, is the query `{one_line(source)}`. {part.description}"
            self.entries.append(DictionaryEntry(self._headings, about.strip()))
            return
        self._describe(table, "", part, f"{name}: {part.description}")
        for field, about_field in zip(fields, described, strict=True):
            told = f"{field.name} = `{one_line(field.expression)}` {about_field.description}".strip()
            self._describe(table, plain_column(field.expression) or field.name, about_field, told)

    def _describe(self, table: LogicalTable, column: str, part: _Part, text: str) -> None:
        """As a row of a dictionary's table would. The model's own name for it becomes a synonym."""
        entry = DictionaryEntry(self._headings, text, header="name: meaning", table=table.table_names[0], name=column)
        entry.description, entry.synonyms = part.description, [part.text("name"), *part.synonyms]
        self.entries.append(entry)

    def _relationship(self, part: _Part) -> None:
        columns, keys = part.texts("from_columns"), part.texts("to_columns")
        if not columns or len(columns) != len(keys):
            raise _Malformed("from_columns and to_columns must list as many columns as each other")
        start, end = part.required("from"), part.required("to")
        self.relationships.append(Relationship(part.text("name"), start, columns, end, keys, self._place(part)))

    def _metric(self, part: _Part) -> None:
        name, (sql, dialect) = part.required("name"), part.expression()
        definition = f"{part.description} `{one_line(sql)}`".strip()
        term = Term(name, definition, tuple(part.synonyms), formulas=(sql,), dialect=dialect, place=self._place(part))
        self.entries.append(DictionaryEntry(self._headings, f"{name}: {definition}", term=term))

    def _place(self, part: _Part) -> str:
        return f"{self._file.name}, line {part.line}"
