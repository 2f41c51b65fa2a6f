"""Messages and progress, on standard error. All progress shares one line."""

import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

from tqdm import tqdm

DELAY = 1.0  # seconds of work before anything is shown
REDRAW, NEW_LINE = 0.2, 2.0  # seconds between drawings on a screen, and between lines in a log

log = logging.getLogger("jurybox")


def progress(steps: Iterable[Any] | None, doing: str, **options: Any) -> tqdm:
    """A tqdm bar, which appears once work has taken a second."""
    bar = _Bar(steps, doing, delay=DELAY, mininterval=REDRAW, miniters=1, leave=False, **options)
    if not bar.disable:
        _line.bars[id(bar)] = bar
    return bar


@contextmanager
def stage(doing: str) -> Iterator[None]:
    """Name a block, or a decorated function, whose work cannot be counted, and show its time.

    It also keeps the clocks of the bars inside it running, however long one step takes.
    """
    over = threading.Event()

    def tick() -> None:
        pause = DELAY
        while not over.wait(pause):
            _line.draw()
            pause = REDRAW

    ticker = threading.Thread(target=tick, daemon=True)
    with progress(None, doing, bar_format="{desc} [{elapsed}]"):
        _tickers[over] = ticker
        ticker.start()
        try:
            yield
        finally:
            _stop(over)


def end_stages() -> None:
    """Stop showing progress, for a call that is ready and now runs until it is interrupted."""
    for over in list(_tickers):
        _stop(over)
    clear()


def clear() -> None:
    """Free the line for a message. The logger does this by itself."""
    _line.show(None)


def _stop(over: threading.Event) -> None:
    over.set()
    if ticker := _tickers.pop(over, None):
        ticker.join()


class _Bar(tqdm):
    """Counts as tqdm does, and leaves the drawing to `_Line`."""

    monitor_interval = 0  # tqdm's own thread has nothing to do here

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None:
            _line.draw()
        return False

    def close(self) -> None:
        _line.bars.pop(id(self), None)
        if _line.shown == id(self):
            clear()
        super().close()


class _Line:
    """Shows whichever of the open bars moved last."""

    def __init__(self) -> None:
        self.bars: WeakValueDictionary[int, _Bar] = WeakValueDictionary()
        self.shown: int | None = None
        self._width, self._written = 0, 0.0

    def draw(self) -> None:
        with _Bar.get_lock():
            now, bars = time.time(), [ref() for ref in self.bars.valuerefs()]
            due = [bar for bar in bars if bar is not None and now - bar.start_t >= DELAY]
            if due and now - self._written >= (REDRAW if _redrawable() else NEW_LINE):
                self.show(max(due, key=lambda bar: bar.last_print_t))

    def show(self, bar: _Bar | None) -> None:
        with _Bar.get_lock():
            text = "" if bar is None else str(bar)
            if text and not _redrawable():
                print(text, file=sys.stderr, flush=True)
            elif text or self._width:
                end = "" if text else "\r"
                print(f"\r{text:{self._width}}", end=end, file=sys.stderr, flush=True)
                self.shown, self._width = id(bar) if text else None, len(text)
            self._written = time.time()


def _redrawable() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def _before_message(record: logging.LogRecord) -> bool:
    clear()
    return True


_Bar.set_lock(threading.RLock())
_line = _Line()
_tickers: dict[threading.Event, threading.Thread] = {}
log.addFilter(_before_message)
