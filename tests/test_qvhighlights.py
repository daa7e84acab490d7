"""QVHighlights on synthetic queries, with figures calculated by hand."""

import pytest
from samples import needs

import regionmetrics as rm
from regionmetrics.integrations.plots import plot_item

RATED = {"duration": 9, "relevant_clip_ids": [0, 2], "saliency_scores": [[4, 2], [4, 3]]}  # four clips, two annotators


def scored(predicted, true, more=(), **options):
    row = {"qid": 1, "pred_relevant_windows": predicted, "relevant_windows": true, **dict(more)}
    return rm.score("qvhighlights", [row], **options)


def test_r1_takes_the_first_window_against_the_best_truth():
    predicted, true = [[20, 25, 0.1], [0, 10, 0.9]], [[0, 10], [20, 30]]
    result = scored(predicted, true)
    assert (result.score, result.value("r1@0.7"), result.value("mean_iou")) == (100, 0, 50)
    assert "R1 takes the first" in result.warnings[-1]
    assert scored(predicted, true, inclusive=False).score == scored(predicted, true, true_window="first").score == 0


@pytest.mark.parametrize(("window", "warns"), [([0.9, 2, 10], True), ([0, 10, 0.9], False), ([2, 10, 35.0], False)])
def test_a_score_before_its_window_is_noticed(window, warns):
    assert any("score, start, end" in text for text in scored([window], [[2, 10]]).warnings) == warns


def test_map_ranks_by_score_and_uses_each_truth_once():
    # By score: a hit, a repeat, a miss, and a window with an IoU of 0.6, which passes three thresholds of ten.
    result = scored([[0, 10, 0.9], [40, 52, 0.1], [0, 10, 0.8], [70, 80, 0.7]], [[0, 10], [40, 60]])
    assert (result.value("map@0.5"), result.value("map@0.75")) == (75, 50)
    assert result.value("map") == pytest.approx(0.3 * 75 + 0.7 * 50)
    assert [result.value(f"{length}_map") for length in ("short", "middle", "long")] == [100, pytest.approx(7.5), None]


def test_precision_is_interpolated_and_ten_windows_count():
    assert scored([[70, 80], [0, 10], [20, 30]], [[0, 10], [20, 30]]).value("map") == pytest.approx(200 / 3)
    assert scored([[70, 80, 0.1]] * 10 + [[0, 10, 0.9]], [[0, 10]]).value("map") == 0


@pytest.mark.parametrize(("predicted", "reason"), [([[10, 0, 1]], "inverted"), ([], "none"), ("Hmm.", "none")])
def test_misses(predicted, reason):
    result = scored(predicted, [[0, 10]])
    assert (result.score, result.value("map"), result.items[0]["reason"]) == (0, 0, reason)


@pytest.mark.parametrize(
    ("saliency", "level", "ap", "hit"),
    [
        ([9, 8, 7, 0], "very-good", (1 + 2 / 3) / 2 / 2, 1),  # the second annotator has no such clip
        ([9, 8, 7, 0], "good", ((1 + 2 / 3) / 2 + 1 / 3) / 2, 1),
        ([1, 1, 1, 1], "fair", 1 / 2, 1),  # one step
        ([-1, -2], "fair", (2 / 3 + 2 / 3) / 2, 1),  # the zeros that fill it up come first
        ([3, 0, 2, 1, 9], "fair", 1, 0),  # its top clip is past the end
    ],
)
def test_highlights(saliency, level, ap, hit):
    result = scored([[0, 2]], [[0, 2]], {"pred_saliency_scores": saliency, **RATED}, highlight=level)
    assert (result.value("highlight_map"), result.value("highlight_hit@1")) == pytest.approx((100 * ap, 100 * hit))


def test_a_run_may_have_one_part():
    rows = [{"qid": 1, "relevant_windows": [[0, 2]], "pred_saliency_scores": [9, 0, 8, 0], **RATED}]
    alone = rm.score("qvhighlights", rows)
    assert (alone.score, alone.value("highlight_hit@1"), alone.counts["unparsed"]) == (None, 100, 0)
    assert scored([[0, 2]], [[0, 2]], RATED).value("highlight_map") is None
    rows.append({"qid": 2, "relevant_windows": [[0, 2]], "pred_relevant_windows": [[0, 2, 1]], **RATED})
    mixed = rm.score("qvhighlights", rows)
    assert (mixed.score, mixed.value("highlight_hit@1")) == (50, 50) and "count as misses" in mixed.warnings[-1]


@pytest.mark.parametrize(
    ("true", "more", "error"),
    [
        ([[5, 5]], {}, "end after they start"),
        ([[0, 1, 2, 3]], {}, "A window is"),
        ([[0, 2]], {**RATED, "duration": 4}, "clips 0 to 1"),
        ([[0, 2]], {**RATED, "saliency_scores": [[4, 2]]}, "for each of"),
        ([[0, 2]], {**RATED, "duration": None}, "`duration` is needed"),
    ],
)
def test_bad_data(true, more, error):
    with pytest.raises(rm.InputError, match=error):
        scored([[0, 2]], true, more)


def test_a_texts_windows_rank_in_the_order_written():
    result = scored("<think>1 to 3?</think>From 01:10 to 01:20, and from 0 to 10 seconds.", [[0, 10]])
    assert (result.score, result.value("map"), result.items[0]["extracted"]) == (0, 50, [[70, 80], [0, 10]])


def test_clip_numbers_in_place_of_seconds_are_noticed():
    rows = [{"id": at, "prediction": [[at, at + 5, 1]], "reference": [[2 * at, 2 * at + 10]]} for at in range(60)]
    assert "divided by 0.5" in rm.score("qvhighlights", rows).warnings[-1]


def test_the_plot_has_every_true_window():
    pyplot = needs("matplotlib.pyplot")
    ax = plot_item(scored([[2, 9, 1], [50, 60, 0]], [[0, 10], [20, 24]]), 1)
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(0, 10), (20, 4), (2, 7)]
    pyplot.close("all")
