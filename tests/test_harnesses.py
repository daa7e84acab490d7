import json
import pickle
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from samples import OPTIONS, answers, needs

import regionmetrics as rm
from regionmetrics.integrations.lmms_eval import Hooks
from regionmetrics.integrations.rewards import AnswerReward, BoxReward, compute_score

ROOT = Path(__file__).parent.parent
POPE = answers(["Yes, there is a cat.", "Yes.", "Yes", "No, there is not."], ("yes", "yes", "no", "no"))


@pytest.mark.parametrize(
    ("text", "iou"),
    [
        ("<think>(0,0),(9,9)?</think><answer>(0,0),(500,400)</answer>", 0.8),
        ([{"role": "assistant", "content": [{"type": "text", "text": "[0, 0, 500, 200]"}]}], 0.4),
        ("[0, 0, 500, 500], yes [0, 0, 500, 500]", 1),
        ("[0, 0, 500, 500] [0, 0, 100, 100] [9, 9, 99, 99]", 0),
        ("<answer>[0, 0, 9, 9]</answer><answer>[0, 0, 500, 500]</answer>", 0),
        ("<think>[0, 0, 500, 500]</think><answer></answer>", 0),
        *((text, 0) for text in ("", None, "[1e999, 0, 0, 0]", "\ud800[" * 99)),
    ],
)
def test_box_rewards(text, iou):
    data = {
        "completions": [text],
        "solution": [[0, 0, 100, 50]],
        "width": [200],
        "height": [100],
        "prompts": ["?"],
        "trainer_state": None,
    }
    settings = {"frame": "qwen2-vl", "columns": {"reference": "solution"}}
    assert BoxReward(**settings)(**data) == [pytest.approx(iou)]
    assert BoxReward(**settings, threshold=0.5)(**data) == [float(iou > 0.5)]


@pytest.mark.parametrize(
    ("gold", "options", "right", "wrong"),
    [
        ("beagle", None, "<answer>Beagle.</answer>", ["<answer></answer>", "beagle mix"]),
        ("dog", None, "The answer is dog.", ["cat or dog or fox", "The answer is dog or cat."]),
        (
            "B",
            OPTIONS,
            "It is blue.",
            ["A or B", "A. red\nB. blue\nC. green", "red, blue, green", r"\boxed{A}, \boxed{B}"],
        ),
        ("blue", OPTIONS, "B", ["A"]),
        ("B", None, "(B)", ["A B C D"]),
        ("yes", None, "Yes, there is.", ["Maybe.", "yes or no"]),
        ("0.1", None, "0.10", ["0.05", "0.149"]),
        (7, None, r"\boxed{7.0}", ["6 or 7", "7, 8, 9", "7.5"]),
    ],
)
def test_answer_reward(gold, options, right, wrong):
    texts = [right, "", *wrong]
    assert AnswerReward()(texts, reference=[gold] * len(texts), options=[options] * len(texts)) == [1] + [0] * (
        len(texts) - 1
    )


def test_rewards_pickle_and_refuse_bad_data():
    reward = pickle.loads(pickle.dumps(BoxReward(frame=rm.Frame())))
    assert reward(["[0, 0, 2, 1]"], reference=["[0, 0, 2, 2]"]) == [0.5]
    with pytest.raises(rm.InputError, match="columns="):
        reward(["x"], solution=[[0, 0, 1, 1]])
    with pytest.raises(rm.InputError, match="four finite"):
        reward(["x"], reference=[[0, 0, 1]])


def test_verls_contract_from_threads():
    def call(n):
        info = {"width": np.int64(100), "height": 100, "index": n, "options": None}
        truth = np.array([0, 0, 100, 100])
        return pickle.loads(pickle.dumps(compute_score))(
            data_source="d",
            solution_str=f"[0, 0, 1000, {n}]",
            ground_truth=truth,
            extra_info=info,
            reward="box_iou",
            frame="grid1000",
            other=None,
        )

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(call, range(200))) == pytest.approx([n / 1000 for n in range(200)])
    assert compute_score("d", "blue", "B", {"options": np.array(OPTIONS)}) == compute_score("d", "7", "7") == 1.0
    assert compute_score("d", "[0, 0, 9, 9]", [0, 0, 9, 10], {"reward": "box_accuracy", "frame": "pixels"}) == 1.0


def test_one_real_grpo_step(tmp_path):
    trl, transformers, datasets, tokenizers = map(needs, ("trl", "transformers", "datasets", "tokenizers"))
    words = ["<eos>", "<pad>", "where", "yes", "no", "[0,0,10,10]", "[0,0,10,5]"]
    inner = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: n for n, word in enumerate(words)}, "<pad>"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="<eos>", pad_token="<pad>")
    transformers.set_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(words), eos_token_id=0, pad_token_id=1, bos_token_id=0, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "model")
    settings = {
        "per_device_train_batch_size": 32,
        "num_generations": 16,
        "max_completion_length": 2,
        "learning_rate": 0.01,
    }
    trainer = trl.GRPOTrainer(
        model=str(tmp_path / "model"),
        processing_class=tokenizer,
        reward_funcs=[
            BoxReward(frame="pixels"),
            BoxReward(frame="pixels", threshold=0.5),
            AnswerReward(columns={"reference": "answer"}),
        ],
        train_dataset=datasets.Dataset.from_list(
            [{"prompt": "where", "reference": [0, 0, 10, 10], "answer": "yes"}] * 2
        ),
        args=trl.GRPOConfig(
            str(tmp_path),
            max_steps=1,
            logging_steps=1,
            use_cpu=True,
            bf16=False,
            report_to="none",
            save_strategy="no",
            **settings,
        ),
    )
    before = trainer.model.lm_head.weight.clone()
    trainer.train()
    log = trainer.state.log_history[0]
    assert all(0 < log[f"rewards/{name}/mean"] < 1 for name in ("box_iou", "box_accuracy_0.5", "answer"))
    assert not trainer.model.lm_head.weight.equal(before)


def test_a_real_inspect_evaluation(tmp_path, monkeypatch):
    inspect_ai = needs("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from regionmetrics.integrations.inspect_ai import region_scorer

    def evaluate(samples, texts, scorer, epochs=1):
        outputs = [ModelOutput.from_content("mockllm/model", text) for text in texts]
        for output in outputs:
            output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        task = inspect_ai.Task(dataset=samples, scorer=scorer, epochs=epochs)
        (log,) = inspect_ai.eval(
            task,
            get_model("mockllm/model", custom_outputs=outputs),
            log_dir=str(tmp_path),
            display="none",
            max_samples=1,
        )
        assert log.status == "success", log.error
        return {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    metrics = evaluate(
        [Sample("Is it there?", target=row["reference"]) for row in POPE],
        [row["prediction"] for row in POPE],
        region_scorer("pope"),
    )
    assert (metrics["f1"], metrics["accuracy"]) == (80, 75)
    box = [Sample("Where?", target="[0, 0, 100, 50]", metadata={"width": 200, "height": 100})]
    metrics = evaluate(
        box, ["(0,0),(500,400)", "no idea"], region_scorer("refcoco", options={"frame": "qwen2-vl"}), epochs=2
    )
    assert (metrics["acc@0.5"], metrics["mean_iou"]) == (50, 40)


def test_lmms_evals_contract():
    hooks = Hooks("pope", ["f1", "accuracy"], columns={"reference": "answer"})
    payloads = json.loads(
        json.dumps(
            [
                hooks.process_results({"answer": row["reference"], "image": object()}, [row["prediction"]])
                for row in POPE
            ]
        )
    )
    assert [hooks.aggregation(name)([one[name] for one in payloads]) for name in ("f1", "accuracy")] == [80, 75]


def test_the_example_tasks_hooks():
    task = runpy.run_path(str(ROOT / "docs/lmms_eval/utils.py"))
    docs = [json.loads(line) for line in (ROOT / "docs/examples/boxes.jsonl").read_text().splitlines()]
    assert task["accuracy"]([task["process_results"](doc, [doc["prediction"]])["acc@0.5"] for doc in docs]) == 62.5


@pytest.mark.heavy
def test_the_example_task_in_the_real_lmms_eval(tmp_path):
    needs("lmms_eval")
    flags = [
        "--model",
        "dummy",
        "--model_args",
        "response=<box>100 200 500 800</box>",
        "--tasks",
        "regionmetrics_boxes",
    ]
    flags += ["--include_path", "docs/lmms_eval", "--log_samples", "--output_path", str(tmp_path)]
    subprocess.run([sys.executable, "-m", "lmms_eval", *flags], cwd=ROOT, check=True)
    # That box is right for the first of the eight items only.
    results = json.loads(next(tmp_path.rglob("*results.json")).read_text())["results"]["regionmetrics_boxes"]
    assert (
        results["acc@0.5,none"]
        == rm.score("refcoco", list(tmp_path.rglob("*samples*.jsonl")), frame="qwen2-vl").score
        == 12.5
    )


def test_shards_on_a_real_dask_cluster():
    distributed = needs("distributed")
    rows = [
        {**row, "id": f"{n}/{row['id']}", "image": n, "group": "xy"[n % 2]}
        for n in range(30)
        for row in POPE[: 1 + n % 4]
    ]
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    )
    with cluster, distributed.Client(cluster) as client:
        merged = rm.merge(client.gather([client.submit(rm.score, "pope", rows[start::5]) for start in range(5)]))
    whole = rm.score("pope", rows)
    assert (merged, merged.groups, merged.intervals) == (whole, whole.groups, whole.intervals)
