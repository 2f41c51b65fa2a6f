"""JSON Lines, and JSON files that hold a list of records."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic_core import from_json

from jurybox.corpus_tools.formats.cells import as_column, as_json, joined, json_bytes
from jurybox.corpus_tools.formats.headers import MOST_CELLS
from jurybox.corpus_tools.formats.problems import Problems

BLOCK = 2**21


def read(lines: Iterator[str], stream: IO[str], problems: Problems) -> Iterator[pd.DataFrame]:
    """The records of `lines`, indexed by line or by place in the list. Cells keep their types."""
    start = 1
    while (first := next(lines, "")).isspace():
        start += 1
    if first.lstrip().startswith("[") or first.strip() == "{":
        yield _frame(_document("\n" * (start - 1) + first + "".join(lines), problems), problems)
        return
    while text := first + stream.read(BLOCK) + next(lines, ""):
        block = text.encode().splitlines()  # as text it would also split at U+2028
        yield _frame(_records(block, start, problems), problems)
        start, first = start + len(block), ""


def write(parts: Iterable[pd.DataFrame], out: IO[bytes]) -> None:
    """Write a record a line. Floats keep every digit, which pandas' own writer does not do."""
    for part in parts:
        fields: list[Any] = []
        for name, column in part.items():
            fields += [f"{',' if fields else ''}{json_bytes(str(name)).decode()}:", as_json(column)]
        if fields:
            out.write(b"".join(joined("{", *fields, "}\n").view(pa.large_binary()).to_pylist()))


def _records(lines: list[bytes], start: int, problems: Problems) -> dict[int, Any]:
    with suppress(ValueError):  # parsing a block at once is quicker, but cannot name a bad line
        if len(parsed := from_json(b"[" + b",".join(lines) + b"]")) == len(lines):
            return dict(enumerate(parsed, start))
    records: dict[int, Any] = {}
    for number, line in enumerate(lines, start):
        try:
            records |= {number: from_json(line)} if line.strip() else {}
        except ValueError as error:
            reason = str(error).replace("line 1 ", "")
            problems.add(number, f"is not JSON ({reason}). Each line must be one whole record.")
    return records


def _document(text: str, problems: Problems) -> dict[int, Any]:
    try:
        content = from_json(text)
    except ValueError as error:
        raise problems.error(f"is not valid JSON ({error}). Export it again.") from None
    return dict(enumerate(content if isinstance(content, list) else [content], 1))


def _frame(records: dict[int, Any], problems: Problems) -> pd.DataFrame:
    for number in [number for number, record in records.items() if not isinstance(record, dict)]:
        problems.add(number, 'is not a record such as {"item": "a", "text": "..."}.')
        del records[number]
    rows = list(records.values())
    names = dict.fromkeys(chain.from_iterable(rows))
    if len(names) * len(rows) > MOST_CELLS:
        raise problems.error(f"its records have {len(names):,} different keys. Give all the same.")
    frame = pd.DataFrame({name: as_column([row.get(name) for row in rows]) for name in names})
    return frame.reindex(range(len(rows))).set_axis(np.fromiter(records, int))
