"""The saved runs that reproduce.py scores, and the numbers that their authors give for them."""

from __future__ import annotations

from typing import Any, NamedTuple


class Run(NamedTuple):
    """`known` maps a metric or a group to its number. `cause` explains a gap that no setting closes."""

    benchmark: str
    name: str
    files: str
    known: dict[str, str]
    options: dict[str, Any] = {}
    source: str = "stored"
    references: tuple[str, ...] = ()
    cause: str = ""


COMMITS = {
    "Tajamul21/MIG-Agent": "b33e2064",
    "om-ai-lab/VLM-R1": "6fd7e5ec",
    "IANNXANG/VLM-R1": "0f407c39",
    "Haochen-Wang409/Grasp-Any-Region": "e4798160",
    "NVlabs/describe-anything": "153ad3d3",
    "Visual-Agent/DeepEyes": "c95288a8",
    "CarterYin/deepeyes": "82abdb36",
    "Blackteaxx/DeepEyes": "f909de73",
    "RUCAIBox/POPE": "e3e39262",
    "haotian-liu/LLaVA": "32cebc38",
    "open-compass/VLMEvalKit": "c03bc048",
    "chengyuehuang511/VLMEvalKit": "961130d7",
    "lupantech/MathVista": "53d52587",
}

_MIG = "Tajamul21/MIG-Agent/eval/results/{}/*.json"
_R1 = "om-ai-lab/VLM-R1/src/eval/logs/rec_results_{}_val_qwen2_5vl_3b_instruct_{}.json"
_7B = "IANNXANG/VLM-R1/logs/archive/Qwen2.5-VL-7B-GRPO-REC-lora/{}/rec_results_refcoco_val*.json"
_GAR = "Haochen-Wang409/Grasp-Any-Region/evaluation/"
_VQA = _GAR + "GAR-Bench/model_outputs/gar_8b_vqa.json"
_DEEPEYES = "Visual-Agent/DeepEyes/eval_results/vlagent_think_mh/*_4node_{}/*_acc.jsonl"
_LLAVA = "haotian-liu/LLaVA/playground/data/eval/pope/"
_VISTA = "lupantech/MathVista/results/{}.json"

_REVISED, _PIXELS, _STRETCHED = {"protocol": "revised"}, {"frame": "pixels"}, {"protocol": "revised", "stretch_y": True}
_TAGGED, _RULES, _KIT = {"protocol": "vlm-r1"}, {"protocol": "deepeyes"}, {"protocol": "vlmevalkit"}
_GUIDE, _README = "GAR's EVALUATION.md", "MathVista's README"
_DLC = (_GAR + "DLC-Bench/annotations",)
_TASKS = {
    "diff": "70.08",
    "view_diff": "44.68",
    "common_object": "72.15",
    "object_tracking": "67.45",
    "multi_view": "58.68",
    "region": "72.32",
    "refer_grounding": "75.76",
    "group_grounding": "83.30",
    "reasoning": "52.58",
    "correspondence": "36.75",
}
_TYPES = {
    "color": "58.0",
    "shape": "53.1",
    "texture/pattern": "75.9",
    "material": "52.8",
    "ordering": "43.8",
    "mirror": "59.0",
}

_VSTAR_RUNS = [
    Run(
        "vstar",
        "DeepEyes step 32",
        _DEEPEYES.format("ds4_bugfree/global_step_32"),
        {"accuracy": "87.43", "direct_attributes": "92.17", "relative_position": "80.26"},
        _RULES,
    ),
    Run("vstar", "DeepEyes step 48", _DEEPEYES.format("ds4/global_step_48"), {"accuracy": "85.86"}, _RULES),
    Run(
        "vstar",
        "DeepEyes, 238 rows",
        "CarterYin/deepeyes/results/deepeyes_eval_test/*_acc.jsonl",
        {"accuracy": "86.97"},
        _RULES,
    ),
]
_MATHVISTA_RUNS = [
    Run(
        "mathvista",
        "Qwen2.5-VL-7B",
        "chengyuehuang511/VLMEvalKit/outputs/Qwen2.5-VL-7B-Instruct/T20250419_Gfcbe1e42/*MathVista_MINI_gpt-4o-mini.xlsx",
        {"accuracy": "67.9"},
        _KIT,
    ),
    Run("mathvista", "Bard", _VISTA.format("bard/output_bard"), {"accuracy": "34.8"}, {}, _README),
    Run("mathvista", "GPT-4 with OCR", _VISTA.format("gpt4/output_gpt4_2shot_solution_use_ocr"), {"accuracy": "32.1"}),
    Run("mathvista", "LLaVA-13B", _VISTA.format("llava/output_llava_llama_2_13b"), {"accuracy": "26.1"}, {}, _README),
    Run(
        "mathvista",
        "InstructBLIP",
        _VISTA.format("instruct_blip2/output_instruct_blip2_vicuna_13b"),
        {"accuracy": "25.3"},
        {},
        _README,
    ),
]
_VILA = Run(
    "pope",
    "VILA-13B",
    "open-compass/VLMEvalKit/assets/benchmarks/vila_13b/vila_13b_POPE.xlsx",
    {"f1": "84.9577", "accuracy": "86.5556", "random": "85.8327"},
    _KIT,
)

RUNS = [
    Run("mig-bench", "Migician", _MIG.format("migician"), {"acc@0.5": "63.37"}, _REVISED),
    Run(
        "mig-bench", "Migician", _MIG.format("migician"), {"acc@0.3": "75.85", "acc@0.7": "43.64", **_TASKS}, _STRETCHED
    ),
    Run(
        "mig-bench",
        "Qwen2-VL",
        _MIG.format("qwen2_vl"),
        {"acc@0.5": "30.02", "acc@0.3": "41.75", "acc@0.7": "18.19"},
        _REVISED,
    ),
    Run("mig-bench", "Qwen2.5-VL (in the wrong frame)", _MIG.format("qwen2_5_vl"), {"acc@0.5": "2.39"}, _REVISED),
    Run("refcoco", "VLM-R1 step 500", _R1.format("refcoco", "r1_500"), {"acc@0.5": "90.6"}, _TAGGED),
    Run("refcoco", "VLM-R1 step 500, RefCOCO+", _R1.format("refcocop", "r1_500"), {"acc@0.5": "85.2"}, _TAGGED),
    Run("refcoco", "VLM-R1 step 300, RefCOCOg", _R1.format("refcocog", "r1_300"), {"acc@0.5": "84.0"}, _TAGGED),
    Run("refcoco", "Qwen2.5-VL-3B, fine-tuned", _R1.format("refcoco", "sft_500"), {"acc@0.5": "87.2"}, _PIXELS),
    Run(
        "refcoco",
        "Qwen2.5-VL-3B",
        _R1.format("refcoco", "baseline"),
        {"acc@0.5": "0.0"},
        _PIXELS,
        cause="the file's extracted boxes are on 0-1000, and its text and truth in pixels",
    ),
    Run(
        "refcoco",
        "Qwen2.5-VL-3B, RefCOCOg",
        _R1.format("refcocog", "baseline"),
        {"acc@0.5": "87.8"},
        _PIXELS,
        cause="the truth is on 0-1000, the text in pixels, and the file has no image sizes; we warn",
    ),
    Run("refcoco", "Qwen2.5-VL-7B", _7B.format("qwen2_5vl_7b_instruct_baseline"), {"acc@0.5": "89.75"}, _PIXELS),
    Run("refcoco", "Qwen2.5-VL-7B, asked to reason", _7B.format("original-model"), {"acc@0.5": "32.65"}, _PIXELS),
    Run(
        "gar-bench-vqa",
        "GAR-8B",
        _VQA,
        {"accuracy": "57.8", **_TYPES},
        {},
        _GUIDE,
    ),
    Run("gar-bench-vqa", "GAR-8B", _VQA, {"relation": "65.4"}, {}, _GUIDE, cause="its own count, 66 of 101, is 65.35"),
    Run(
        "gar-bench-vqa",
        "GAR-8B",
        _VQA,
        {"accuracy": "59.9"},
        {},
        "reported for the paper",
        cause="unknown: no setting gives it, and the repository gives 57.8 for this file",
    ),
    Run(
        "gar-bench-cap",
        "GAR-8B",
        _GAR + "GAR-Bench/model_outputs/gar_8b_*_eval.json",
        {"simple": "63.918", "detailed": "69.159"},
        {},
        _GUIDE,
    ),
    Run(
        "dlc-bench",
        "GAR-8B",
        _GAR + "DLC-Bench/model_outputs/gar_8b_eval.json",
        {"average": "67.4", "positive": "50.2", "negative": "84.6"},
        {},
        _GUIDE,
        _DLC,
    ),
    Run(
        "dlc-bench",
        "GAR-8B",
        _GAR + "DLC-Bench/model_outputs/gar_8b_eval_gpt.json",
        {"average": "77.0", "positive": "68.0", "negative": "86.0"},
        {"protocol": "gar"},
        _GUIDE,
        _DLC,
    ),
    Run(
        "dlc-bench",
        "DAM-3B",
        "NVlabs/describe-anything/evaluation/model_outputs_cache/dam_3b_v1_eval.json",
        {"average": "67.0", "positive": "51.0", "negative": "83.0"},
        {},
        "its evaluation README",
        _DLC,
    ),
    Run(
        "ferret-bench",
        "GAR-8B",
        _GAR + "Ferret-Bench/gpt4_result/gar_8b/review_refer_desc.jsonl",
        {"refer_desc": "64.8"},
        {},
        _GUIDE,
    ),
    *_VSTAR_RUNS,
    Run(
        "hr-bench",
        "DeepEyes 4K, rules alone",
        "Blackteaxx/DeepEyes/results/HR-Bench/deepeyes/*4k*.jsonl",
        {"accuracy": "72.75", "single": "90.75", "cross": "54.75"},
        {**_RULES, "undecided": "wrong"},
        "an independent script; not published",
    ),
    Run(
        "pope",
        "LLaVA-1.5-13B",
        _LLAVA + "answers/llava-v1.5-13b.jsonl",
        {"f1": "85.9"},
        {},
        "LLaVA's model zoo",
        ("RUCAIBox/POPE/output/coco/coco_pope_*.json", _LLAVA + "llava_pope_test.jsonl"),
    ),
    _VILA,
    *_MATHVISTA_RUNS,
]
JUDGED_RUNS = [*_VSTAR_RUNS, _VILA, *_MATHVISTA_RUNS]
