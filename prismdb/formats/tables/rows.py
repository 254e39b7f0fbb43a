"""Delimited text as rows of cells."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from prismdb.formats.common.entry import WHOLE_FILE_BYTES

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Row(NamedTuple):
    line: int
    cells: list[str]


class _Strict(csv.excel):
    skipinitialspace = True
    strict = True


def rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank, each with the line that it starts on.

    A stray quote would swallow the rows after it, so the lines of a row that breaks the rules are read one by one.
    """
    csv.field_size_limit(max(csv.field_size_limit(), WHOLE_FILE_BYTES))
    lines = _LINE.findall(text)
    done = 0
    while done < len(lines):
        start = done
        reader = csv.reader(map(lines.__getitem__, range(start, len(lines))), _Strict, delimiter=delimiter)
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield Row(done + 1, cells)
                done = start + reader.line_num
        except csv.Error:
            resume = max(done + 1, start + reader.line_num - 1)  # the last line may start a sound row
            loose = (Row(index + 1, _cells_of(lines[index], delimiter)) for index in range(done, resume))
            yield from (row for row in loose if any(map(str.strip, row.cells)))
            done = resume


def _cells_of(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], _Strict, delimiter=delimiter))
    except csv.Error:
        return line.removesuffix("\n").split(delimiter)
