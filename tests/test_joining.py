"""Predictions meet their own references, or the result says that they may not have. All data is synthetic."""

import pytest
from samples import needs

import regionmetrics as rm

LABELS = ["yes"] * 3 + ["no"] * 3


def table():
    return needs("pandas").DataFrame({"question_id": range(101, 107), "prediction": LABELS, "reference": LABELS})


def clean_score(*sides, **options):
    result = rm.score("yes-no", *sides, **options)
    assert result.warnings == []
    return result.score


def warns(words, *sides, **options):
    return any(words in text for text in rm.score("yes-no", *sides, **options).warnings)


@pytest.mark.parametrize("orient", ["columns", "split", "index"])
@pytest.mark.parametrize("sorted_side", [0, 1])
def test_a_saved_row_index_is_no_id_where_another_column_contradicts_it(tmp_path, orient, sorted_side):
    paths = [tmp_path / "run.json", tmp_path / "truth.json"]
    for side, name in enumerate(("prediction", "reference")):
        rows = table().sort_values(name, ignore_index=True) if side == sorted_side else table()
        rows[["question_id", name]].to_json(paths[side], orient=orient)
    with pytest.raises(rm.InputError, match=r"only to count rows.*columns=id:question_id"):
        rm.score("yes-no", *paths)
    assert clean_score(*paths, columns="id:question_id") == 100
    assert rm.score("yes-no", *paths, columns="id:id").score == 0


@pytest.mark.parametrize("options", [{}, {"samples": "mean"}])
def test_two_kinds_of_id_that_disagree_are_warned_of(options):
    run = [{"id": "a", "uid": "x", "prediction": "yes"}, {"id": "b", "uid": "y", "prediction": "no"}]
    truth = [{"id": "a", "uid": "y", "reference": "yes"}, {"id": "b", "uid": "x", "reference": "no"}]
    assert warns("columns=id:uid", run, truth, **options)


@pytest.mark.parametrize("others", [(0, 1), ("p", "q")])
def test_a_column_that_counts_rows_or_names_other_things_is_no_rival(others):
    run = [{"id": "a", "sample_id": 0, "prediction": "yes"}, {"id": "b", "sample_id": 1, "prediction": "no"}]
    truth = [{"id": "b", "reference": "no"}, {"id": "a", "reference": "yes"}]
    assert clean_score(run, [row | {"sample_id": own} for row, own in zip(truth, others, strict=True)]) == 100


def test_a_series_meets_the_table_that_it_is_from():
    whole = table()
    for part in (whole.sort_values("reference"), whole[2:]):
        assert clean_score(part["prediction"], part[["reference"]]) == 100
        assert clean_score(part["prediction"].to_dict(), part[["reference"]]) == 100
    assert clean_score(whole["prediction"][2:][::-1], whole[["reference"]][2:]) == 100


def test_ids_that_fit_both_an_index_and_row_numbers_count_rows_with_a_warning():
    truth = table().sort_values("reference")[["reference"]]
    run = dict(enumerate(truth["reference"]))
    assert rm.score("yes-no", run, truth).score == 100 and warns("rename_axis", run, truth)
    assert clean_score(run, truth.reset_index(drop=True)) == 100
    assert clean_score(table()["prediction"], truth.rename_axis("id")) == 100
