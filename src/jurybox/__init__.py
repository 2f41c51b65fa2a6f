"""Jurybox: ask a crowd how much and why.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that hosting
never loads torch and `jurybox --help` loads nothing heavy.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import lazy_loader

from jurybox.corpus_tools.progress import stage

_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    with stage(f"Importing {name}"):
        found = _find(name)
    globals()[name] = _public(found) if inspect.isfunction(found) else found
    return globals()[name]


def _public(function: Callable[..., Any]) -> Callable[..., Any]:
    """Show progress, and let `data` be a path or a DataFrame, which lower layers cannot open."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        with stage(f"Running {function.__name__}"):
            if "data" not in signature.parameters:
                return function(*arguments, **options)
            given = signature.bind(*arguments, **options)
            if not isinstance(given.arguments["data"], _find("Dataset")):
                given.arguments["data"] = _find("load")(given.arguments["data"])
            return function(*given.args, **given.kwargs)

    call.__module__ = __name__  # where pickle looks for it, as a pool of processes does
    return call
