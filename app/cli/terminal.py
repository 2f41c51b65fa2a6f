"""What every command shows: its progress while it works, and then its results."""

import functools
from typing import Any

import click

from jurybox.corpus_tools.progress import clear, stage


def say(message: object, **options: Any) -> None:
    """`click.echo`, on a line that is free of progress."""
    clear()
    click.echo(message, **options)


def with_progress(command: click.Command, group: str = "") -> click.Command:
    """Show the time that `command` has taken, from its first import, whenever no bar says more."""
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            with_progress(inner, f"{command.name} ")
    elif work := command.callback:

        @functools.wraps(work)
        def timed(**given: Any) -> None:
            with stage(f"Running {group}{command.name}"):
                work(**given)

        command.callback = timed
    return command
