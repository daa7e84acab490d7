"""What every scorer in the catalog must do."""

import copy
import json
import pickle

import pytest
from samples import SAMPLES, batch_line, judge, needs, read_lines, write_lines

import regionmetrics as rm
from regionmetrics.cli import main
from regionmetrics.scorers.catalog import CATALOG, scorer_class

JUNK = [
    "",
    " ",
    "\0\ud800",
    "{answer} {0} {",
    "[" * 999,
    "9" * 5000,
    "1e999",
    "nan",
    "-inf",
    "\\boxed{",
    "<think>",
    "²①ſİ",
    "=1+1",
]
JUDGED = [name for name, (_, options, _) in SAMPLES.items() if "judge" in options]
PROTOCOLS = [(name, protocol) for name in CATALOG for protocol in scorer_class(name).protocols]


@pytest.fixture(params=CATALOG)
def name(request):
    return request.param


def score(name, rows=None, **options):
    own, defaults, _ = SAMPLES[name]
    return rm.score(name, own if rows is None else rows, **{**defaults, **options})


def test_the_headline_is_the_one_worked_out_by_hand(name):
    result = score(name)
    assert (result.benchmark, result.n, result.score) == (name, 4, pytest.approx(SAMPLES[name][2]))
    assert result.interval[0] < result.score < result.interval[1]
    assert [item["id"] for item in result.wrong(below=0.7)] == ["i3"]


def test_order_is_irrelevant_and_input_is_unchanged(name):
    rows = copy.deepcopy(SAMPLES[name][0])
    result, reversed_ = score(name, rows), score(name, rows[::-1])
    assert (result, result.groups, result.intervals) == (reversed_, reversed_.groups, reversed_.intervals)
    assert rows == SAMPLES[name][0]


def test_shards_merge_to_the_whole(name):
    rows = SAMPLES[name][0]
    shards = [rm.Result.from_json(score(name, part).to_json()) for part in (rows[:1], rows[1:3], rows[3:])]
    merged, whole = rm.merge(shards), score(name)
    assert (merged, merged.groups, merged.intervals, merged.counts) == (
        whole,
        whole.groups,
        whole.intervals,
        whole.counts,
    )
    with pytest.raises(rm.InputError, match=r"share 1 ids \(first: i0\)"):
        rm.merge([shards[0], whole])
    with pytest.raises(rm.InputError, match="missing error against wrong"):
        rm.merge([shards[0], score(name, rows[1:], missing="wrong")])


def test_results_survive_json_and_pickle(name):
    result = score(name)
    for again in (rm.Result.from_json(result.to_json()), pickle.loads(pickle.dumps(result))):
        assert (again, again.groups, list(again.items), str(again)) == (
            result,
            result.groups,
            list(result.items),
            str(result),
        )


def test_every_option_shows_in_the_signature(name):
    result = score(name)
    shown = dict(entry.split(":", 1) for entry in result.signature.split("|"))
    assert shown.keys() >= {*scorer_class(name).model_fields, "benchmark", "n", "references", "regionmetrics"}
    assert "failures:drop" in score(name, failures="drop").signature
    with pytest.raises(rm.InputError, match="Did you mean 'missing'"):
        score(name, mising="wrong")


def test_a_mapping_joins_with_references_by_id(name):
    rows = SAMPLES[name][0]
    references = [{key: value for key, value in row.items() if key != "prediction"} for row in rows]
    predictions = {row["id"]: row["prediction"] for row in reversed(rows)}
    assert score(name, predictions, references=references) == score(name)
    with pytest.raises(rm.InputError, match=r"item i9.*match no reference"):
        score(name, {**predictions, "i9": "x"}, references=references)
    with pytest.raises(rm.InputError, match=r"item i0.*duplicate"):
        score(name, [*rows, rows[0]])
    del predictions["i0"]
    with pytest.raises(rm.InputError, match=r'1 of 4 references \(first: i0\).*missing="wrong"'):
        score(name, predictions, references=references)
    partial = score(name, predictions, references=references, missing="wrong")
    assert (partial.n, partial.counts["missing"], partial.items["i0"]["score"]) == (4, 1, 0)
    assert partial.score < score(name).score


@pytest.mark.parametrize(
    ("cell", "reason"),
    [(None, "empty"), (float("nan"), "empty"), ("B" * 4_000_001, "too_long")],
    ids=["none", "nan", "long"],
)
def test_an_unusable_prediction_is_one_counted_miss(name, cell, reason):
    first, *rest = SAMPLES[name][0]
    result = score(name, [{**first, "prediction": cell}, *rest])
    assert (result.n, result.counts[reason], result.counts["unparsed"], result.items["i0"]["score"]) == (4, 1, 1, 0)
    assert [item["reason"] for item in result.unreadable()] == [reason]
    assert list(result.items)[1:] == list(score(name).items)[1:]


@pytest.mark.parametrize(("name", "protocol"), PROTOCOLS)
def test_junk_text_and_junk_replies_never_raise(name, protocol):
    if extra := {("dlc-bench", "official"): "inflect", ("mathverse", "robust"): "math_verify"}.get((name, protocol)):
        needs(extra)
    first, options = SAMPLES[name][0][0], {"protocol": protocol}
    if name == "mig-bench":
        first = {**first, "reference": [100, 100, 500, 500]} if protocol == "revised" else first
        options |= {"frame": "unit"} if protocol == "robust" else {}
    if name in JUDGED:
        options |= {"judge": lambda request: JUNK[int(request.key, 16) % len(JUNK)], "undecided": "wrong"}
    result = score(name, [{**first, "id": n, "prediction": text} for n, text in enumerate(JUNK)], **options)
    assert rm.Result.from_json(result.to_json()).n == len(JUNK)
    assert (str(result) + result.items._repr_html_() + result.items.to_csv()).encode()
    scorer = scorer_class(name).configure(protocol, {})
    assert pickle.loads(pickle.dumps(scorer)) == scorer


@pytest.mark.parametrize("name", JUDGED)
def test_requests_then_batch_output_then_score(name, tmp_path, capsys):
    rows, options, expected = SAMPLES[name]
    run = [name, str(write_lines(tmp_path / "run.jsonl", rows)), "--json"]
    run += ["--protocol", options["protocol"]] if "protocol" in options else []
    for turn in range(3):
        assert main(["requests", *run, "--model", "a-judge", "--out", str(tmp_path / "out")]) == 0
        lines = [line for path in (tmp_path / "out").glob("*") for line in read_lines(path)]
        assert json.loads(capsys.readouterr().out)["requests"] == len(lines)
        if not lines:
            break
        assert {(line["method"], line["url"], line["body"]["model"]) for line in lines} == {
            ("POST", "/v1/chat/completions", "a-judge")
        }
        asked = {
            line["custom_id"]: rm.judging.Request((line["body"]["messages"][-1]["content"],), {}) for line in lines
        }
        output = [batch_line(key, judge(request)) for key, request in asked.items()]
        run += ["--replies", str(write_lines(tmp_path / f"output{turn}.jsonl", output[::-1]))]
    assert turn == (2 if name == "mathverse" else 1)
    assert main(["score", *run]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["score"] == pytest.approx(expected)
    assert "judge:a-judge" in result["signature"] and "prompts:builtin" in result["signature"]
    assert any("not comparable" in text and "prompts=" in text for text in result["warnings"])
