"""The public functions explain each of their parameters."""

import inspect
import re

import pytest

import regionmetrics as rm
from regionmetrics import judging
from regionmetrics.integrations import lmms_eval, plots, rewards

PUBLIC = [getattr(module, name) for module in (judging, lmms_eval, plots, rewards) for name in module.__all__]
PUBLIC += [value for name in rm.__all__ if inspect.isfunction(value := getattr(rm, name))]


def listed(value):
    return set(re.findall(r"(?m)^    (\w+): ", inspect.getdoc(value).partition("\nArgs:\n")[2]))


@pytest.mark.parametrize("value", PUBLIC, ids=lambda value: value.__name__)
def test_each_parameter_has_its_line(value):
    shared = listed(rm.score) if value in (rm.verify, rm.requests) else set()  # which refer to `score`
    assert listed(value) | shared == set(inspect.signature(value).parameters)
