"""Samples, kept columns, regrouping, merging and comparing, used together. All runs are synthetic."""

from dataclasses import replace
from math import comb

import pytest

import regionmetrics as rm

HIT, LOOSE, FAR = [0, 0, 100, 100], [0, 0, 100, 60], [500, 500, 600, 600]


def answers(rights, first=0, keep=None, **columns):
    rows = [
        {"id": n, "reference": "yes", "prediction": "yes" if right else "no", **columns}
        for n, right in enumerate(rights, first)
    ]
    return rm.score("yes-no", rows, keep=keep)


def boxes(predictions, first=0, frame="pixels", **options):
    rows = [{"id": n, "reference": HIT, "prediction": own, "n": own[0]} for n, own in enumerate(predictions, first)]
    return rm.score("box", rows, frame=frame, reference_frame=frame, **options)


@pytest.mark.parametrize(("wins", "losses", "n"), [(30, 15, 3000), (60, 40, 5000), (330, 280, 4000), (730, 660, 4000)])
@pytest.mark.slow
def test_p_is_mcnemars_with_thousands_of_items(wins, losses, n):
    a, b = answers([at >= wins for at in range(n)]), answers([not wins <= at < wins + losses for at in range(n)])
    exact = 2 * sum(comb(wins + losses, k) for k in range(losses + 1)) / 2 ** (wins + losses)
    found = rm.compare(a, b)
    assert found.p_value == pytest.approx(exact, abs=0.008)
    assert (found.interval[0] > 0) == (found.p_value < 0.05)


def test_runs_that_never_differ_get_the_limit_for_all_of_their_items():
    run = answers([True] * 4000)
    assert rm.compare(run, run).interval[1] == pytest.approx(100 * (1 - 0.025 ** (1 / 4000)), rel=0.1)


@pytest.mark.parametrize("method", ["mean", "vote", "pass@2"])
def test_a_column_that_differs_between_samples_makes_no_groups(method):
    rows = [
        {"id": n, "reference": "yes", "prediction": "yes" if seed else "no", "seed": seed, "kind": seed, "source": n}
        for n in range(2)
        for seed in range(3)
    ]
    shards = [rm.score("yes-no", own, samples=method, keep="seed,source,kind") for own in (rows[:3], rows[3:])]
    for result in (shards[0], rm.Result.from_json(rm.merge(shards).to_json())):
        for column in ("seed", "kind"):
            with pytest.raises(rm.InputError, match=f"{column}` differs between the samples of item 0"):
                result.by(column)
        assert result.by("source").groups["0"]["n"] == 1


@pytest.mark.parametrize("column", ["kind", "reason", "n"])
def test_groups_that_follow_from_one_runs_answers_are_not_tested(column):
    # Equal models: each is right on the half on which the other is wrong.
    a, b = boxes([HIT] * 20 + [FAR] * 20, keep="n"), boxes([FAR] * 20 + [HIT] * 20, keep="n")
    for found in (rm.compare(a, b, by=column), rm.compare(a.by(column), b)):
        assert sorted(own["difference"] for own in found.groups.values()) == [-100, 100]
        assert {(own["p_value"], own["p_holm"], own["interval"]) for own in found.groups.values()} == {(None,) * 3}
        assert found.p_value > 0.9
        assert "are not tested" in str(found)


def test_a_kept_column_of_the_items_is_tested_whatever_its_name():
    a, b = (answers([right] * 20, keep="kind", kind="animal") for right in (False, True))
    assert rm.compare(a, b, by="kind").groups["animal"]["p_value"] < 0.001


def test_gains_between_two_hits_have_a_row_so_that_the_kinds_add_up():
    a, b = boxes([LOOSE, FAR]), boxes([HIT, HIT])
    kinds = rm.compare(a, b, metric="mean_iou").kinds
    assert {name: own["contribution"] for name, own in kinds.items()} == pytest.approx({"elsewhere": 50, "(hits)": 20})
    assert (kinds["(hits)"]["a"], kinds["(hits)"]["b"]) == (1, 2)
    assert list(rm.compare(a, b).kinds) == ["elsewhere"]


def test_merging_warns_of_a_column_that_only_some_shards_keep():
    whole = rm.merge([answers([True], keep="level", level=1), answers([False], 1, level=1)])
    assert any("Only some shards have `level`" in text for text in whole.warnings)


def test_misses_of_a_shard_without_kinds_do_not_pass_for_hits():
    old = boxes([FAR])
    fields = {name: column for name, column in old.items.fields.items() if name != "kind"}
    old = replace(old, items=replace(old.items, fields=fields), version="0.1.0")
    assert rm.compare(rm.merge([old, boxes([FAR], 1)]), boxes([HIT, HIT])).kinds["low_iou"]["a"] == 2


def test_regrouped_shards_merge_only_if_alike_and_keep_their_warning():
    a, b = boxes([HIT], frame="grid1000"), boxes([FAR], 1, frame="grid1000")
    assert rm.merge([a.by("size"), b.by("size")]) == rm.merge([a, b]).by("size")
    with pytest.raises(rm.InputError, match="grouped by different columns"):
        rm.merge([a.by("size"), b])


def test_a_column_that_cannot_group_gets_advice_that_works():
    result = answers([True], keep="doc.level", doc={"level": 1})
    for column, advice in [("level", "'doc.level'"), ("score", "is a statistic"), (["a", "b"], "one column")]:
        with pytest.raises(rm.InputError, match=advice):
            result.by(column)
    assert list(boxes([HIT]).by("Size").groups) == ["large"]
