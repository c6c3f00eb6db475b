"""Format an experiment's metrics as tables, and write the result files."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from codeword.research.common.metrics import Estimate

type Cell = str | int | float | Estimate | None


class Table(NamedTuple):
    """A table of results, for a terminal or for Markdown."""

    title: str
    header: list[str]
    rows: list[list[Cell]]

    def format_rows(self) -> list[list[str]]:
        """Return `rows` with each cell formatted as text."""
        return [[_format_cell(cell) for cell in row] for row in self.rows]


def write_results(output_directory: Path, summary: object, tables: Iterable[Table]) -> None:
    """Write `summary` as `results.json` and `tables` as `tables.md` to `output_directory`."""
    summary_json = msgspec.json.format(msgspec.json.encode(summary))
    (output_directory / "results.json").write_bytes(summary_json + b"\n")
    (output_directory / "tables.md").write_text(_format_markdown(tables), "utf-8")


def _format_markdown(tables: Iterable[Table]) -> str:
    lines = []
    for table in tables:
        rows = [table.header, ["---"] * len(table.header), *table.format_rows()]
        escaped = ([cell.replace("|", r"\|").replace("<", r"\<") for cell in row] for row in rows)
        lines += [f"## {table.title}", "", *(f"| {' | '.join(row)} |" for row in escaped), ""]
    return "\n".join(lines)


def _format_cell(cell: Cell) -> str:
    match cell:
        case Estimate(value, low, high):
            return f"{value:.3f} ({low:.2f} to {high:.2f})"
        case float():
            return f"{cell:.3f}"
        case int():
            return f"{cell:,}"
        case _:
            return cell or ""
