import io
import logging
import sys
import threading
import time

import pytest

import jurybox
from jurybox.corpus_tools import progress as shown
from jurybox.corpus_tools.progress import end_stages, log, progress, stage


class Screen(io.StringIO):
    def isatty(self):
        return True

    @property
    def lines(self):
        """What a terminal would be showing."""
        lines = []
        for written in self.getvalue().split("\n"):
            line = ""
            for part in written.split("\r"):
                line = part + line[len(part) :]
            lines.append(line.rstrip())
        return lines


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    for name in ("DELAY", "REDRAW", "NEW_LINE"):
        monkeypatch.setattr(shown, name, 0.01)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_stage_and_its_bar_share_a_line_that_ends_up_empty(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    with stage("Exporting"):
        until(lambda: screen.lines[0].startswith("Exporting ["))
        with progress(None, "Writing", total=4):  # shown although its first step never ends
            until(lambda: screen.lines[0].startswith("Writing:   0%"))
        until(lambda: screen.lines[0].startswith("Exporting ["))
    assert screen.lines == [""]


def test_a_message_gets_a_line_to_itself(monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setattr(log, "handlers", [logging.StreamHandler(screen)])
    with progress(None, "Reading a long file", unit=" rows") as bar:
        until(lambda: bar.update() and screen.lines[0])
        log.warning("Odd.")
    assert screen.lines == ["Odd.", ""]


def test_progress_in_a_log_is_whole_lines(capsys):
    with progress(None, "Reading", total=2) as bar:
        time.sleep(0.03)
        bar.update()
    logged = capsys.readouterr().err
    assert logged.startswith("Reading:  50%")
    assert logged.endswith("\n")
    assert "\r" not in logged


def test_nothing_ticks_after_an_error_or_while_serving():
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt), stage("Working"):
        raise KeyboardInterrupt
    with stage("Running serve"):
        end_stages()
        assert set(threading.enumerate()) <= before


def test_a_public_function_shows_that_it_is_running(monkeypatch):
    class Slow:
        def __fspath__(self):
            until(lambda: screen.lines[0].startswith("Running verify"))
            return "absent"

    verify = jurybox.verify
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    with pytest.raises(jurybox.JuryboxError, match="not a release"):
        verify(Slow())
    assert screen.lines == [""]
