import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco
from samples import needs

import regionmetrics as rm

corner, side = st.integers(-500, 500), st.integers(1, 500)
boxes = st.builds(lambda x, y, w, h: [x, y, x + w, y + h], corner, corner, side, side)
any_boxes = st.lists(st.integers(-9, 9), min_size=4, max_size=4)


@pytest.mark.parametrize(
    ("a", "b", "dtype", "expected"),
    [
        ([10, 10, 20, 20], [15, 15, 25, 25], int, 1 / 7),
        ([0, 0, 10, 10], [0, 0, 7, 10], np.float32, 0.7),
        ([0, 0, 400, 400], [0, 0, 400, 200], np.float16, 0.5),
        ([0, 0, 200, 200], [100, 0, 250, 200], np.uint8, 0.4),
        ([5, 5, 5, 5], [5, 5, 5, 5], float, 0),
        ([50, 10, 20, 40], [20, 10, 50, 40], int, 0),
        ([9, 9, 0, 0], [9, 9, 0, 0], int, 0),
    ],
)
def test_known_pairs(a, b, dtype, expected):
    p, q = np.array(a, dtype), np.array(b, dtype)
    assert rm.box_iou(a, b) == rm.box_iou(p, q) == rm.box_iou([p], [q])[0] == rm.box_iou_matrix(p, q)[0, 0] == expected
    assert rm.box_iou(list(p), list(q)) == expected
    assert type(rm.box_iou(p, q)) is type(rm.box_iou(a, b)) is float


@given(boxes, boxes, corner, st.sampled_from([0.001, 0.5, 3, 1e4]))
def test_properties(a, b, shift, scale):
    iou = rm.box_iou(a, b)
    assert 0 <= iou == rm.box_iou(b, a) <= rm.box_iou(a, a) == 1
    assert rm.box_iou((np.array(a) + shift) * scale, (np.array(b) + shift) * scale) == pytest.approx(iou, abs=1e-9)
    p, q = shapely.box(*a), shapely.box(*b)
    assert iou == pytest.approx(p.intersection(q).area / p.union(q).area)
    assert rm.polygon_iou(list(p.exterior.coords), list(q.exterior.coords)) == pytest.approx(iou)


@given(st.lists(any_boxes, min_size=1, max_size=6), st.lists(any_boxes, min_size=1, max_size=6))
def test_all_three_paths_agree_even_on_inverted_boxes(a, b):
    expected = [[rm.box_iou(p, q) for q in b] for p in a]
    assert rm.box_iou_matrix(a, b).tolist() == expected == [rm.box_iou(p, b).tolist() for p in a]


def test_several_blocks_equal_pycocotools_and_leave_the_input_alone():
    xywh = np.random.default_rng(0).uniform(1, 99, (40_000, 4))
    xyxy = rm.convert_boxes(xywh, "xywh", "xyxy")
    xyxy.flags.writeable = False
    expected = coco.iou(xywh, xywh[:70], [0] * 70)
    assert np.allclose(rm.box_iou_matrix(xyxy, xyxy[:70]), expected)
    assert np.allclose(rm.box_iou(xyxy, np.tile(xyxy[0], (40_000, 1))), expected[:, 0])


def test_empty_input():
    assert rm.box_iou([], []).shape == (0,)
    assert rm.box_iou_matrix([], [[0, 0, 1, 1]]).shape == (0, 1)
    assert rm.box_iou_matrix([[0, 0, 1, 1]], []).shape == (1, 0)
    assert rm.accuracy_at([]) == 0
    assert rm.convert_boxes([], "xywh", "xyxy").shape == (0, 4)


@pytest.mark.parametrize(
    "bad",
    [
        [0, 0, 1, float("nan")],
        [0, 0, float("inf"), 1],
        [0, 0, 1e200, 1e200],
        [0, 0, 1],
        "0011",
        [0, 0, 1, None],
        ["0", "0", "1", "1"],
        [0, 0, 1, 10**400],
    ],
)
def test_bad_boxes_are_refused(bad):
    for function in (rm.box_iou, rm.box_iou_matrix):
        with pytest.raises(rm.InputError):
            function(bad, [0.0, 0, 1, 1])


def test_batches_of_unequal_length_are_refused():
    with pytest.raises(rm.InputError, match="1 boxes with 2"):
        rm.box_iou([[0, 0, 1, 1]], [[0, 0, 1, 1]] * 2)


def test_tensors():
    torch = needs("torch")
    a = torch.tensor([[0.0, 0, 4, 4]], requires_grad=True)
    assert rm.box_iou(a, torch.tensor([[0, 0, 4, 2]], dtype=torch.bfloat16)).tolist() == [0.5]
    assert rm.mask_iou(torch.ones(2, 2, dtype=torch.bool), torch.eye(2)) == 0.5


def test_accuracy():
    assert rm.accuracy_at([0.5, 0.9], inclusive=True) == 1
    assert rm.accuracy_at([0.2, 0.5, 0.7, 0.9], [0.1, 0.5, 0.8]).tolist() == [1, 0.5, 0.25]
    assert rm.accuracy_at(np.float32([0.7]), 0.7, inclusive=True) == 1
    for ious, threshold in (([0.5], 50), ([50], 0.5), ([float("nan")], 0.5)):
        with pytest.raises(rm.InputError, match="fractions"):
            rm.accuracy_at(ious, threshold)


@pytest.mark.parametrize("source", ["xyxy", "xywh", "cxcywh"])
@pytest.mark.parametrize("target", ["xyxy", "xywh", "cxcywh"])
def test_formats(source, target):
    forms = {"xyxy": [10, 20, 40, 60], "xywh": [10, 20, 30, 40], "cxcywh": [25, 40, 30, 40]}
    assert rm.convert_boxes(forms[source], source, target).tolist() == forms[target]


def test_clipping_to_a_size_for_each_box():
    assert rm.clip_boxes([[-1, 0, 9, 9]] * 2, width=[5, 20], height=7).tolist() == [[0, 0, 5, 7], [0, 0, 9, 7]]


def test_a_polygon_that_crosses_itself_is_repaired():
    assert rm.polygon_iou([0, 0, 2, 2, 2, 0, 0, 2], [0, 0, 2, 0, 2, 2, 0, 2]) == 0.5
    assert rm.polygon_iou([[0, 0, 1, 0, 1, 2, 0, 2], [3, 0, 4, 0, 4, 2, 3, 2]], shapely.box(0, 0, 4, 2)) == 0.5
    assert rm.polygon_iou([0, 0, 1, 1, 2, 2], []) == 0


def test_uniform_frames():
    frames = rm.uniform_frames(100, 16)
    assert (frames[:4], frames[-2:]) == ([3, 9, 15, 22], [90, 96])
    assert rm.uniform_frames(1, 2) == [0, 0]
    with pytest.raises(rm.InputError):
        rm.uniform_frames(0, 4)


def test_long_outlines_are_repaired_but_tangles_are_refused():
    angles = np.linspace(0, 2 * np.pi, 5_000, endpoint=False)
    figure_of_eight = np.stack([np.sin(angles), np.sin(2 * angles)], axis=1)  # each lobe has the area 4 / 3
    assert rm.polygon_iou(figure_of_eight, [-1, -1, 1, -1, 1, 1, -1, 1]) == pytest.approx(2 / 3, abs=1e-4)
    with pytest.raises(rm.InputError, match="tangled"):
        rm.polygon_iou(np.random.default_rng(0).random((5_000, 2)), figure_of_eight)
