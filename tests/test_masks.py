import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco

import regionmetrics as rm
from regionmetrics.geometry.coco import canonical_rles, to_dense, to_rle

batches = st.tuples(st.just(3), st.integers(1, 4), st.integers(1, 9), st.integers(1, 9)).flatmap(
    lambda shape: arrays(bool, shape)
)


def encode(mask):
    return coco.encode(np.asfortranarray(mask, np.uint8))


def slow_counts(text):
    """Decode COCO's compressed counts one character at a time, or return None."""
    counts, value, shift = [], 0, 0
    for code in (ord(char) - 48 for char in text):
        if not 0 <= code < 64:
            return None
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= bool(code & 16) << shift
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return None if shift else counts


@given(batches)
def test_rle_equals_dense_equals_pycocotools(masks):
    a, b, ignore = masks
    p, q, r = ([encode(mask) for mask in side] for side in masks)
    for kept, ignored in ((True, None), (~ignore, r), (~ignore, ignore)):
        expected = [(a & b & kept).sum((1, 2)), ((a | b) & kept).sum((1, 2))]
        for first, second in ((a, b), (p, q), (a, q), (q, p), ([p[0], *a[1:]], b.astype(int).tolist())):
            assert np.array_equal(rm.mask_overlap(first, second, ignore=ignored), expected)
    assert np.allclose(rm.mask_iou_matrix(a, q), coco.iou(p, q, [0] * len(q)))
    assert np.array_equal(rm.mask_iou(p, p), a.any((1, 2)))
    shared, union = rm.mask_overlap_matrix(p, b, ignore=r[0])
    assert np.array_equal(shared, (a[:, None] & b & ~ignore[0]).sum((2, 3)))
    assert np.array_equal(union, ((a[:, None] | b) & ~ignore[0]).sum((2, 3)))
    assert np.array_equal(to_dense(p[0]), a[0])


@given(batches)
def test_boxes_of_masks(masks):
    for mask, box in zip(masks[0], rm.mask_to_box(masks[0]), strict=True):
        ys, xs = np.nonzero(mask)
        assert box.tolist() == ([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1] if len(xs) else [0] * 4)
        assert rm.mask_to_box(rm.box_to_mask(box, width=9, height=9)).tolist() == box.tolist()


@given(
    st.lists(
        st.lists(st.integers(0, 40) | st.integers(0, 2**22), min_size=1, max_size=12).filter(sum),
        min_size=1,
        max_size=5,
    )
)
def test_long_runs_in_one_batch(lists):
    rles = [coco.frPyObjects({"size": [1, sum(runs)], "counts": runs}, 1, sum(runs)) for runs in lists]
    assert rm.mask_overlap(rles, rles)[0].tolist() == [sum(runs[1::2]) for runs in lists]


@given(st.text("0123456789:?@MNOPQ`ano/pé", max_size=9), st.booleans())
def test_any_counts_give_an_error_or_the_right_area(text, size_fits):
    counts = slow_counts(text)
    valid = bool(counts) and min(counts) >= 0 and 0 < sum(counts) <= 2**27
    width = sum(counts) if valid and size_fits else 7
    batch = [{"size": [2, 2], "counts": "121"}, {"size": [1, width], "counts": text}, {"size": [2, 2], "counts": "04"}]
    try:
        areas = rm.mask_overlap(batch, batch)[0].tolist()
    except rm.InputError:
        assert not valid or sum(counts) != width or len(text) > 6  # a number may be padded past what COCO writes
    else:
        assert valid and areas == [2, sum(counts[1::2]), 4]


def test_every_form_of_one_mask():
    dense = np.zeros((4, 6), bool)
    dense[1:3, 1:4] = True
    rle = encode(dense)
    forms = [dense, np.asfortranarray(dense), dense * 1, dense * np.uint8(255), dense * 1.0, dense.tolist(), rle]
    forms += [{**rle, "counts": rle["counts"].decode()}, {"size": [4, 6], "counts": [5, 2, 2, 2, 2, 2, 9]}]
    forms += [[[1, 1, 4, 1, 4, 3, 1, 3]], [1, 1, 4, 1, 4, 3, 1, 3], [(1, 1), (4, 1), (4, 3), (1, 3)]]
    for form in forms:
        assert rm.mask_overlap(form, dense, width=6, height=4) == (6, 6)
        assert to_rle(form, (4, 6)) == to_rle(dense)


@given(
    st.lists(st.lists(st.tuples(st.floats(-5, 25), st.floats(-5, 25)), min_size=3, max_size=6), min_size=1, max_size=3)
)
def test_polygons_are_painted_as_by_pycocotools(parts):
    assume(max(abs(number) for part in parts for point in part for number in point) > 2)  # 0-1 is refused
    flat = [[value for point in part for value in point] for part in parts]
    assert to_rle(flat, (15, 20)) == to_rle(coco.merge(coco.frPyObjects(flat, 15, 20)))


def test_a_part_of_two_points_is_empty():
    polygons = [[1, 1, 1, 4], [2, 2, 6, 2, 6, 6, 2, 6]]
    assert rm.mask_overlap(polygons, polygons, width=10, height=10) == (16, 16)


def test_many_masks_and_none():
    half, full = {"size": [2, 2], "counts": "022"}, {"size": [2, 2], "counts": "04"}
    assert rm.mask_iou([half] * 1000, full).tolist() == [0.5] * 1000
    assert rm.mask_iou([], []).shape == (0,)
    assert rm.mask_iou_matrix([], [half]).shape == (0, 1)
    assert rm.mask_iou({"size": [2, 2], "counts": [0] * 200 + [4]}, full) == 0


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        ({"size": [2, 3], "counts": [6]}, "differ in size"),
        (np.ones((3, 2), bool), "differ in size"),
        ({"size": [2, 2], "counts": ""}, "empty"),
        ({"size": [2, 2], "counts": []}, "run lengths"),
        ({"size": [2, 2], "counts": "1P"}, "cut off"),
        ({"size": [2, 2], "counts": [5, -1]}, "negative"),
        ({"size": [2, 2], "counts": [1, 1]}, "add up to 2"),
        ({"size": [2, 2], "counts": [0] * 200}, "add up to 0"),
        ({"size": [2, 2], "counts": "o" * 50 + "1"}, "too large"),
        ({"size": [2, 2], "counts": "4\ud800"}, "character"),
        ({"size": [2.5, 2], "counts": "5"}, "integers"),
        ({"size": [10**6, 10**6], "counts": "4"}, "limit"),
        ({"counts": "4"}, "size"),
        ([[0, 0, 1, float("nan"), 1, 1]], "finite"),
        ([[0, 0, 1, 0, 1]], "an x and a y"),
        ([[0, 0, 1e8, 0, 1, 1]], "limit"),
        ([[0, 0, 9e4, 9e4] * 50], "outline"),
        (np.full((2, 2), 0.3), "Threshold"),
        (np.array([[0, 1], [1, 255]]), "label"),
    ],
)
def test_bad_masks_are_refused(mask, cause):
    with pytest.raises(rm.InputError, match=cause):
        rm.mask_iou(mask, np.ones((2, 2), bool), width=2, height=2)


def test_polygons_need_a_size():
    with pytest.raises(rm.InputError, match="width="):
        rm.mask_iou([[0, 0, 4, 0, 4, 4]], [[0, 0, 4, 0, 4, 4]])


def test_batches_past_32_bits():
    full = {"size": [2**13, 2**14], "counts": [0, 2**27]}
    assert rm.mask_overlap([full] * 40, {**full, "counts": [2**26, 2**26]})[0].tolist() == [2**26] * 40
    wraps_to_four = {"size": [2, 2], "counts": [2**27] * 32 + [4]}
    with pytest.raises(rm.InputError, match="add up to"):
        rm.mask_iou(wraps_to_four, wraps_to_four)


def test_a_nested_mask_may_be_in_a_list_of_one():
    rows = [{"id": 1, "prediction": [[[1, 1, 0, 0, 0]] * 2], "reference": [[1, 0, 0, 0, 0]] * 2}]
    assert rm.score("mask", rows).score == 50


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6).filter(sum), min_size=1, max_size=4))
def test_empty_runs_are_taken_out(lists):
    written = [coco.frPyObjects({"size": [sum(own), 1], "counts": own}, sum(own), 1) for own in lists]
    expected = [encode(coco.decode(rle))["counts"].decode() for rle in written]
    assert [rle["counts"] for rle in canonical_rles(written)] == expected


@given(batches)
def test_any_memory_layout_gives_the_same_rle(masks):
    mask = masks[0, 0]
    for stored in (mask, np.asfortranarray(mask), mask.repeat(2, axis=1)[:, ::2]):
        assert to_rle(stored)["counts"] == encode(mask)["counts"].decode()
