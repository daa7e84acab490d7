"""A file of any format, damaged anywhere, gives a result or an InputError.

HYPOTHESIS_PROFILE=fuzz runs these much longer.
"""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from samples import SAMPLES, needs

import regionmetrics as rm

ROWS, OPTIONS, SCORE = SAMPLES["box"]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
MASK = np.tri(4, dtype=np.uint8)

few = settings(max_examples=settings.default.max_examples // 10)
# Each edit is a place, how many bytes go, and what comes instead.
edits = st.lists(
    st.tuples(
        st.integers(0, 9_999),
        st.sampled_from([0, 1, 4, 9_999, None, None, None]),
        st.binary(min_size=1, max_size=4) | st.sampled_from([b"\0", b"\xff" * 4, b"9", b"-", b'"', b"[", b"\n"]),
    ),
    min_size=1,
    max_size=3,
)


def damaged(content, edits):
    for place, length, new in edits:
        start = place * len(content) // 10_000
        content = content[:start] + new + content[start + (len(new) if length is None else length) :]
    return content


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, method)

    return written(write)


def table():
    return needs("pandas").DataFrame(ROWS)


def parquet():
    needs("pyarrow")
    return table().to_parquet(compression=None)


def records():
    kinds = [("id", "U2"), ("prediction", "U20"), ("reference", "f8", 4)]
    return np.array([(row["id"], row["prediction"], row["reference"]) for row in ROWS], kinds)


def picture(mode):
    image = Image.fromarray(MASK * 255).convert(mode)
    return written(lambda file: image.save(file, "PNG"))


RUNS = {
    "run.jsonl.gz": lambda: gzip.compress(LINES, mtime=0),
    "run.jsonl.bz2": lambda: bz2.compress(LINES),
    "run.jsonl.xz": lambda: lzma.compress(LINES),
    "deflated.zip": lambda: zipped({"é/run.jsonl": LINES, "notes.txt": b"a"}),
    "bzip2.zip": lambda: zipped({"run.jsonl": LINES}, zipfile.ZIP_BZIP2),
    "lzma.zip": lambda: zipped({"run.jsonl": LINES}, zipfile.ZIP_LZMA),
    "run.npy": lambda: written(lambda file: np.save(file, records())),
    "run.npz": lambda: written(lambda file: np.savez(file, **{own: records()[own] for own in records().dtype.names})),
    "run.parquet": parquet,
    "run.xlsx": lambda: written(lambda file: table().to_excel(file, index=False)),
    "run.csv": lambda: table().to_csv(index=False, sep=";").encode("utf-16"),
    "columns.json": lambda: table().to_json().encode(),
    "nested.json": lambda: json.dumps({"accuracy": 75, "results": {"x": ROWS[:2], "y": ROWS[2:]}}).encode(),
}


@cache
def sound(name):
    return RUNS[name]()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize("name", RUNS)
def test_the_sound_file_has_its_score(name, folder):
    (folder / name).write_bytes(sound(name))
    assert rm.score("box", folder / name, **OPTIONS).score == SCORE


@pytest.mark.parametrize("name", RUNS)
@few
@given(edits)
def test_a_damaged_run(name, folder, edits):
    (folder / name).write_bytes(damaged(sound(name), edits))
    with suppress(rm.InputError):
        assert rm.score("box", folder / name, **OPTIONS).n > 0


def test_an_array_with_a_code_that_is_no_character(folder):
    (folder / "run.npy").write_bytes(sound("run.npy").replace(b"i\0\0\0", b"i\0\0\1"))
    with pytest.raises(rm.InputError, match="no characters"):
        rm.score("box", folder / "run.npy", **OPTIONS)


@pytest.mark.parametrize("name", ["run.xlsx", "run.npz"])
@few
@given(st.integers(0, 99), edits)
@pytest.mark.slow
def test_a_damaged_member_of_a_sound_archive(name, folder, number, edits):
    with zipfile.ZipFile(io.BytesIO(sound(name))) as archive:
        members = {own: archive.read(own) for own in archive.namelist()}
    member = list(members)[number % len(members)]
    (folder / name).write_bytes(zipped(members | {member: damaged(members[member], edits)}))
    with suppress(rm.InputError):
        assert rm.score("box", folder / name, **OPTIONS).n > 0


@few
@given(st.sampled_from(["run.jsonl.gz", "deflated.zip", "run.npy", "run.csv", "columns.json", "nested.json"]), edits)
@pytest.mark.slow
def test_describing_a_damaged_run(folder, name, edits):
    (folder / name).write_bytes(damaged(sound(name), edits))
    with suppress(rm.InputError):
        assert rm.describe(folder / name).to_json()


@pytest.mark.parametrize(("task", "place"), [("mask", "0.png"), ("video-mask", "dog/0.png")])
@few
@given(st.sampled_from(["1", "L", "P", "RGB", "I;16"]), edits)
@pytest.mark.slow
def test_a_damaged_picture(task, place, folder, mode, edits):
    run, truth = folder / task / "run", folder / task / "truth"
    for side, content in ((truth, picture("L")), (run, damaged(picture(mode), edits))):
        (side / place).parent.mkdir(parents=True, exist_ok=True)
        (side / place).write_bytes(content)
    assert rm.score(task, truth, truth).score == 100
    with suppress(rm.InputError):
        assert rm.score(task, run, truth).n == 1


@few
@given(edits)
def test_damaged_lines_of_spans(folder, edits):
    lines, run = b"AO8RW 2.0 12.0##a person sits.\n", [{"id": "AO8RW-0", "prediction": "2 to 12"}]
    (folder / "spans.txt").write_bytes(lines)
    assert rm.score("span", run, folder / "spans.txt").score == 100
    (folder / "spans.txt").write_bytes(damaged(lines, edits))
    with suppress(rm.InputError):
        assert rm.score("span", run, folder / "spans.txt").n == 1


@few
@given(edits)
@pytest.mark.slow
def test_a_damaged_result(folder, edits):
    (folder / "result.json").write_bytes(damaged(rm.score("box", ROWS, **OPTIONS).to_json().encode(), edits))
    with suppress(rm.InputError):
        result = rm.load_result(folder / "result.json")
        assert str(result)
        assert rm.table({"a": result, "b": result}, baseline="a")
        assert str(rm.compare(result, result))
