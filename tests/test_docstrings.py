"""The adapters' public names explain each of their parameters."""

import inspect
import re

import pytest

import regionmetrics as rm
from regionmetrics import judging
from regionmetrics.integrations import lmms_eval, plots, rewards

PUBLIC = [getattr(module, name) for module in (judging, lmms_eval, plots, rewards) for name in module.__all__]
PUBLIC += [rm.write_report, rm.check_scorer, rm.write_requests, rm.load_prompts]


@pytest.mark.parametrize("value", PUBLIC, ids=lambda value: value.__name__)
def test_each_parameter_has_its_line(value):
    listed = re.findall(r"(?m)^    (\w+): ", inspect.getdoc(value).partition("\nArgs:\n")[2])
    assert sorted(listed) == sorted(inspect.signature(value).parameters)
