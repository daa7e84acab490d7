"""What results and errors say to someone who is new to them."""

import pickle

import pytest
from samples import answers

import regionmetrics as rm
from regionmetrics.errors import LayoutError

BOX, HIT, TIE, MISS = [0, 0, 10, 10], "[0, 0, 10, 10]", "[0, 0, 10, 5]", "[20, 20, 30, 30]"


def boxes(*texts, **options):
    return rm.score("box", answers(texts, BOX), frame="pixels", **options)


def test_a_layout_error_keeps_its_advice_apart():
    with pytest.raises(LayoutError) as raised:
        rm.score("yes-no", [{"id": 1, "prediction": "yes"}])
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert error.lacking == ("reference",) and error.advice.startswith("Name the columns")
        assert str(error) == f"{error.problem} {error.advice}"
