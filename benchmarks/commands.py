"""Every command and public function that ends by itself, on a small input and on a large one.

    python benchmarks/commands.py DATA [--stories 100 18210] [--models [ENCODER]]

The input is that of `simulated.py`; the paper's corpus has 1,821 stories. A command's time includes
its imports and loading its SOURCE, and a function's does not. "Silent" is the longest time for
which either printed nothing in a terminal. `--models` times the jobs that run an encoder or spaCy
instead. Those take an hour, so the command and the function run at once, on one thread each.
"""

import argparse
import os
import pty
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from termios import tcsetwinsize

from commands_jobs import MODELS, PLAIN, as_script

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def measure(arguments, folder):
    """Wall seconds, peak megabytes and the longest silence of a Python process."""
    screen, terminal = pty.openpty()
    tcsetwinsize(terminal, (24, 100))
    began = heard = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-P", *arguments], cwd=folder, stdout=terminal, stderr=terminal
    )
    os.close(terminal)
    silence, said = 0.0, b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:
        while words := output.read(65536):
            silence, heard = max(silence, time.perf_counter() - heard), time.perf_counter()
            said = (said + words)[-2000:]
    _, status, used = os.wait4(child.pid, 0)
    if status:
        print(f"{arguments} failed:\n{said.decode(errors='replace')}", file=sys.stderr)
        return None
    ended = time.perf_counter()
    return ended - began, used.ru_maxrss / 1024, max(silence, ended - heard)


def run(jobs, python, data, stories, encoder):
    """The measurements of one interface at one size, in a folder of its own."""
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "input"
        # In a process of its own, because a child's peak memory starts from its parent's.
        writer = Path(__file__).with_name("simulated.py")
        subprocess.run([sys.executable, writer, data, folder, str(stories)], check=True)
        for name, *ways in jobs:
            if not (job := ways[python] and ways[python].replace("ENCODER", encoder)):
                continue
            if "sixth.jsonl" in job:
                tagged = (folder / "tags.jsonl").read_bytes().splitlines(keepends=True)
                (folder / "sixth.jsonl").write_bytes(b"".join(tagged[: stories // 6]))
            start = ["-c", as_script(job)] if python else ["-m", "jurybox", *shlex.split(job)]
            if figures := measure(start, folder):
                seconds = float((folder / "seconds").read_text()) if python else figures[0]
                found[name] = seconds, *figures[1:]
                print(job, stories, *(f"{n:.2f}" for n in found[name]), sep="\t", file=sys.stderr)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stories", type=int, nargs="+", default=[100, 18_210])
    parser.add_argument("--models", nargs="?", const=MINILM, default="", metavar="ENCODER")
    given = parser.parse_args()
    jobs, columns = MODELS if given.models else PLAIN, {}
    if given.models:
        os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    with ThreadPoolExecutor(2 if given.models else 1) as pool:
        for stories in given.stories:
            for python, way in enumerate(["Command", "Function"]):
                work = pool.submit(run, jobs, python, given.data, stories, given.models)
                columns[f"{way}, {stories:,}"] = work
    print(f"| Job | {' | '.join(columns)} | Peak MB | Silent |")
    print("|---|" + "--:|" * (len(columns) + 2))
    for name, *_ in jobs:
        found = [work.result().get(name) for work in columns.values()]
        cells = [f"{one[0]:,.{(one[0] < 1) + (one[0] < 20)}f}" if one else "" for one in found]
        peak, silence = (max((one[at] for one in found if one), default=0) for at in (1, 2))
        print(f"| {name} | {' | '.join(cells)} | {peak:,.0f} | {silence:.1f} |")


if __name__ == "__main__":
    main()
