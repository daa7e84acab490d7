import os
from pathlib import Path

import pytest
from hypothesis import settings

from regionmetrics import job

settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=20_000, deadline=None, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
os.environ.setdefault("MPLBACKEND", "agg")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(autouse=True)
def forget_unfinished_judging():
    """Tests share one judge, whose replies outlive a scoring that fails."""
    job._unfinished.clear()


@pytest.fixture(scope="session")
def published():
    folder = Path(os.environ.get("REGIONMETRICS_PUBLISHED", ROOT.parent / "shared" / "published"))
    if not (folder / "expected.json").exists():
        pytest.skip("needs the published runs: set REGIONMETRICS_PUBLISHED to their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def gar(published):
    return published / "Haochen-Wang409/Grasp-Any-Region/evaluation"


@pytest.fixture(scope="session")
def minilm():
    pytest.importorskip("sentence_transformers", reason="needs the extra `semantic`, and downloads a model")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where everything is installed, a skip hides a fault."""
    report = yield
    if report.skipped and os.environ.get("REGIONMETRICS_NO_SKIPS") and not item.get_closest_marker("heavy"):
        report.outcome = "failed"
    return report
