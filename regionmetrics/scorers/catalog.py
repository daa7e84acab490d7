"""Every benchmark, by name."""

from __future__ import annotations

from regionmetrics.errors import unknown
from regionmetrics.scorers.base import Scorer
from regionmetrics.scorers.dlc_bench import DlcBench
from regionmetrics.scorers.gar_bench_cap import GarBenchCap
from regionmetrics.scorers.labels import Lvis, Paco
from regionmetrics.scorers.mathverse import MathVerse
from regionmetrics.scorers.mathvista import MathVista
from regionmetrics.scorers.mig_bench import MigBench
from regionmetrics.scorers.pope import Pope
from regionmetrics.scorers.reasonseg import ReasonSeg
from regionmetrics.scorers.refcoco import RefCoco
from regionmetrics.scorers.region_choice import GarBenchVqa, VideoReferQ
from regionmetrics.scorers.reviews import FerretBench, MdvpBench
from regionmetrics.scorers.videorefer_d import VideoReferD
from regionmetrics.scorers.visual_search import HrBench, VStar
from regionmetrics.scorers.zoom_iou import ZoomIou

_SCORERS: tuple[type[Scorer], ...] = (
    MigBench,
    RefCoco,
    ReasonSeg,
    ZoomIou,
    GarBenchVqa,
    GarBenchCap,
    DlcBench,
    FerretBench,
    MdvpBench,
    Lvis,
    Paco,
    VideoReferD,
    VideoReferQ,
    VStar,
    HrBench,
    Pope,
    MathVista,
    MathVerse,
)
CATALOG = {scorer.name: scorer for scorer in _SCORERS}


def scorer_class(benchmark: str) -> type[Scorer]:
    """Return a benchmark's scorer."""
    if benchmark not in CATALOG:
        raise unknown("benchmark", benchmark, CATALOG)
    return CATALOG[benchmark]
