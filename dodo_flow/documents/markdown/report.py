"""Reports as validators read them: sections, list items and tables, each with its line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from dodo_flow.base.errors import Finding
from dodo_flow.documents.markdown.lists import ListItem, outer_items
from dodo_flow.documents.markdown.structure import outline

_DELIMITER_ROW = re.compile(r"(?=.*\|)\|?(?: ?:?-++:? ?(?:\||$))++")
_NOTHING = ("", "-", "–", "—", "none", "n/a", "tbd")


def word(text: str) -> str:
    """A name or keyword without its case, emphasis, numbering and closing punctuation."""
    bare = " ".join(text.split()).strip("*_`:. ")
    return re.sub(r"^\d+[.)] ", "", bare).casefold()


def says_nothing(text: str) -> bool:
    return word(text) in _NOTHING


class TableRow(Struct, frozen=True):
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(word(column), "")


class ReportSection(Struct, frozen=True):
    """`text` is all under the heading. `visible` is the same, with fences and long comments blanked."""

    title: str
    line: int
    text: str
    visible: str

    def lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.visible.split("\n"), self.line)

    def items(self) -> list[ListItem]:
        return outer_items(self.lines())

    def entries(self) -> list[ListItem]:
        """The list items, without placeholders such as "None"."""
        return [item for item in self.items() if not says_nothing(item.text)]

    def rows(self) -> list[TableRow]:
        """The rows of every table in the section. Rows that a blank line has cut off still belong to their table."""
        rows, header, is_first = [], list[str](), True
        for (number, line), (_, following) in pairwise([*self.lines(), (0, "")]):
            if "|" not in line:
                header, is_first = [] if line.strip() else header, True
            elif (is_first or not header) and _is_delimiter(following):
                header, is_first = [word(cell) for cell in _cells(line)], False
            elif header and not _is_delimiter(line):
                rows.append(TableRow(number, dict(zip(header, _cells(line), strict=False))))
                is_first = False
        return [row for row in rows if not all(map(says_nothing, row.cells.values()))]


class Report:
    """One report, and the faults that have been found in it so far."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.findings: list[Finding] = []
        self.outline = outline(text)
        self._indexes: dict[str, list[int]] = {}
        for index, heading in enumerate(self.outline.headings):
            if heading.level == 2:
                self._indexes.setdefault(word(heading.title), []).append(index)

    def fault(self, line: int, message: str, remedy: str) -> None:
        self.findings.append(Finding(self.path, line, message, remedy))

    def sections(self, level: int) -> list[ReportSection]:
        return [self._section(i) for i, heading in enumerate(self.outline.headings) if heading.level == level]

    def section(self, title: str) -> ReportSection:
        """The section with this title. A fault is recorded if the section is absent, empty or repeated."""
        titled = map(self._section, self._indexes.get(word(title), []))
        section = next(titled, None)
        for repeat in titled:
            self.fault(repeat.line, f"'{title}' is repeated", "Join the two sections.")
        if section is None or not section.text.strip():
            remedy = f"Fill in '## {title}', with 'None.' if there is nothing to say."
            self.fault(section.line if section else 1, f"'{title}' is missing or empty", remedy)
        return section or ReportSection(title, 1, "", "")

    def rows_for(self, section: ReportSection, column: str, names: Iterable[str]) -> dict[str, TableRow]:
        """The row for each of `names`. A name with none, or with several, is a fault."""
        by_name: dict[str, list[TableRow]] = {}
        for row in section.rows():
            by_name.setdefault(word(row[column]), []).append(row)
        found = {}
        for name in names:
            if len(rows := by_name.get(word(name), [])) == 1:
                found[name] = rows[0]
            else:
                line = rows[1].line if rows else section.line
                remedy = f"Give it one row in the table under '{section.title}', in the column '{column}'."
                self.fault(line, f"'{name}' has {len(rows) or 'no'} rows", remedy)
        return found

    def findings_table(self) -> list[TableRow]:
        """The rows under Findings. A finding in a list would escape every rule, so is recorded as a fault."""
        section = self.section("Findings")
        for item in section.entries():
            self.fault(item.line, "a finding is outside the table", "Give each finding one row.")
        piped = [number for number, line in section.lines() if line.lstrip().startswith("|")]
        if piped and not any(_is_delimiter(line) for _, line in section.lines()):
            self.fault(piped[0], "these rows are no table", "Put a row such as |---|---| below the first.")
        return section.rows()

    def choice(self, row: TableRow, column: str, allowed: Sequence[str]) -> str | None:
        """The word of `allowed` that a cell holds. For any other word, a fault is recorded and None returned."""
        chosen = next((each for each in allowed if word(each) == word(row[column])), None)
        if chosen is None:
            self.fault(row.line, f"'{column}' cannot be '{row[column][:40]}'", f"Use one of: {', '.join(allowed)}.")
        return chosen

    def require(self, row: TableRow, *columns: str) -> None:
        for column in columns:
            if says_nothing(row[column]):
                self.fault(row.line, f"'{column}' is empty", "Fill it in.")

    def _section(self, index: int) -> ReportSection:
        heading = self.outline.headings[index]
        span = slice(heading.end, self.outline.end_of(index))
        return ReportSection(heading.title, heading.line, self.text[span], self.outline.visible[span])


def _is_delimiter(line: str) -> bool:
    return _DELIMITER_ROW.fullmatch(" ".join(line.split())) is not None


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))]
