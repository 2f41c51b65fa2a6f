import pickle

import pandas as pd
import pytest

import jurybox


def test_a_function_takes_a_dataset_a_frame_or_a_path(tmp_path):
    rows = [(f"i{i}", f"r{r}", i + r % 2) for i in range(6) for r in range(3)]
    table = pd.DataFrame(rows, columns=["item", "annotator", "value"])
    table.to_csv(tmp_path / "answers.csv", index=False)
    expected = jurybox.estimate(jurybox.load(table))
    pd.testing.assert_frame_equal(jurybox.estimate(table), expected)
    pd.testing.assert_frame_equal(jurybox.estimate(data=tmp_path / "answers.csv"), expected)
    with pytest.raises(jurybox.JuryboxError, match="no such file"):
        jurybox.estimate(tmp_path / "absent.csv")


def test_a_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(jurybox.load)) is jurybox.load
