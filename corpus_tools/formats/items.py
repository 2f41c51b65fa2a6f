"""ITEMS: a table with `text`, and optionally `item` and metadata."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from jurybox.corpus_tools.formats.cells import ERRORS, as_names, as_text
from jurybox.corpus_tools.formats.columns import find_column
from jurybox.corpus_tools.formats.headers import UNNAMED
from jurybox.corpus_tools.formats.problems import Problems, quoted
from jurybox.corpus_tools.formats.tables import PART, Table, numbered_parts

# Columns that other commands look for, and so get one spelling.
KNOWN = ("item", "text", "title", "source", "url", "date", "group", "split")


def iter_items(source: Table, rows: int = 2_000) -> Iterator[pd.DataFrame]:
    """ITEMS in parts, each with a unique `item` and its `text` exactly as it was written.

    The ids come from `item`, or else from `id`, or else count the rows from 1.
    """
    problems = Problems("ITEMS" if isinstance(source, pd.DataFrame) else source, strict=True)
    seen: set[str] = set()
    has_ids = None
    for part in numbered_parts(source, (*KNOWN, "id"), problems, rows):
        part = _with_known_names(part, problems)
        if part.empty:
            raise problems.error("has no rows. Give a table with a `text` for each item.")
        if "text" not in part:
            found = ", ".join(part.columns[:30])
            raise problems.error(f"has no `text` column. Rename the one that holds it: {found}.")
        has_ids = "item" in part if has_ids is None else has_ids
        places = range(len(seen), len(seen) + len(part))
        counted = pd.Series([str(place + 1) for place in places], part.index, str)
        ids = as_names(part.reindex(columns=["item"])["item"]) if has_ids else counted
        _check_ids(ids, seen, problems)
        part = part.assign(item=ids, text=as_text(part["text"]))
        for name in ("item", "text"):
            fault = f"its {name} is the spreadsheet's error {{}}. Put the real one back."
            problems.add_each(part[name][part[name].isin(ERRORS)], fault)
        yield part[["item", *part.columns.drop("item")]].set_axis(places)


def read_items(source: Table) -> pd.DataFrame:
    """All of ITEMS."""
    return pd.concat(iter_items(source, PART), ignore_index=True)


def count_items(source: Table) -> int | None:
    """Go through ITEMS before slow work, so that a fault in its last row costs none of that.

    None for a pipe, which can be read only once.
    """
    once = not isinstance(source, pd.DataFrame) and not Path(source).is_file()
    return None if once else sum(map(len, iter_items(source, PART)))


def _with_known_names(part: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    found = {name: find_column(part.columns, name, problems) for name in KNOWN}
    found["item"] = found["item"] or find_column(part.columns, "id", problems)
    named = part[[name for name in part if not name.startswith(UNNAMED)]]
    return named.rename(columns={given: name for name, given in found.items() if given})


def _check_ids(ids: pd.Series, seen: set[str], problems: Problems) -> None:
    for row, name in zip(ids.index, ids.tolist(), strict=True):
        if not name:
            raise problems.error("has no item id. Give it one, or delete the row.", row)
        if name in seen:
            raise problems.error(f"repeats the id {quoted(name)}. Give each item its own.", row)
        seen.add(name)
