import errno
import subprocess
import sys
from functools import partial

import pytest

from jurybox import JuryboxError
from jurybox.corpus_tools.output import new_file, new_folder


def test_an_interrupted_write_leaves_the_earlier_result_and_no_draft(tmp_path):
    out = tmp_path / "table.csv"
    out.write_text("old")
    with pytest.raises(KeyboardInterrupt), new_file(out, overwrite=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert out.read_text() == "old"
    assert list(tmp_path.iterdir()) == [out]


def test_a_folder_is_replaced_only_when_asked(tmp_path):
    out = tmp_path / "run"
    with new_folder(out, "marker") as draft:
        (draft / "marker").write_text("1")
    with pytest.raises(JuryboxError, match="--overwrite"), new_folder(out, "marker"):
        pass
    with new_folder(out, "marker", overwrite=True) as draft:
        (draft / "marker").write_text("2")
    assert (out / "marker").read_text() == "2"
    assert list(tmp_path.iterdir()) == [out]


def test_a_folder_of_another_kind_is_never_replaced(tmp_path):
    (tmp_path / "study.toml").write_text("precious")
    with pytest.raises(JuryboxError, match="other files"), new_folder(tmp_path, "marker", True):
        pass
    assert (tmp_path / "study.toml").read_text() == "precious"


def test_a_result_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(JuryboxError, match="already exists"), new_file(tmp_path / "t") as draft:
        draft.write_text("ours")
        (tmp_path / "t").write_text("theirs")
    assert (tmp_path / "t").read_text() == "theirs"


def test_a_git_repository_is_never_replaced(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "marker").touch()
    with pytest.raises(JuryboxError, match="git repository"), new_folder(tmp_path, "marker", True):
        pass


DIES_BETWEEN_RENAMES = """
import os, pathlib, sys
from jurybox.corpus_tools.output import new_folder

def rename(path, target):
    os.rename(path, target)
    {death}

pathlib.Path.rename, usual = rename, pathlib.Path.rename
with new_folder(sys.argv[1], "marker", overwrite=True) as draft:
    (draft / "marker").write_text("new")
"""


@pytest.mark.parametrize("death", ["os._exit(1)", "pathlib.Path.rename = usual; sys.exit(1)"])
def test_the_next_write_undoes_a_dead_one_and_spares_a_live_one(tmp_path, death):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "marker").write_text("old")
    with new_file(tmp_path / "live") as live:
        live.write_text("live")
        script = DIES_BETWEEN_RENAMES.format(death=death)
        assert subprocess.run([sys.executable, "-c", script, tmp_path / "run"]).returncode == 1
        with new_file(tmp_path / "next") as draft:
            draft.touch()
    assert (tmp_path / "run" / "marker").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live", "next", "run"]


def test_an_existing_output_is_refused_before_the_source_is_read(jurybox, tmp_path):
    (tmp_path / "empty.csv").touch()
    refused = jurybox("export", tmp_path / "empty.csv", "--out", tmp_path, ok=False)
    assert "already exists" in refused.stderr


def test_a_full_disk_names_the_output(tmp_path):
    with pytest.raises(OSError, match=r"table\.csv"), new_file(tmp_path / "table.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_stray_marker_does_not_cost_a_project_its_files(tmp_path, monkeypatch):
    (tmp_path / "report.json").write_text("{}")
    (tmp_path / "pilots/first").mkdir(parents=True)
    (tmp_path / "pilots/first/study.toml").write_text("precious")
    replacing = partial(new_folder, marker="report.json", overwrite=True)
    with pytest.raises(JuryboxError, match="first, which would be lost"), replacing(tmp_path):
        pass
    monkeypatch.chdir(tmp_path / "pilots")
    with pytest.raises(JuryboxError, match="working in"), replacing(".."):
        pass
    assert (tmp_path / "pilots/first/study.toml").read_text() == "precious"
