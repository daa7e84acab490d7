"""A list or object that was printed into a sheet's cell is not scored as the model's text."""

import csv

import pytest
from samples import needs

import regionmetrics as rm


@pytest.fixture
def sheet(tmp_path):
    def write(cell, reference="no"):
        with (tmp_path / "run.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["id", "prediction", "reference"], [1, cell, reference]])
        return tmp_path / "run.csv"

    return write


@pytest.mark.parametrize(
    "cell",
    [
        "[np.str_('No')]",
        "np.str_('No')",
        "(np.str_('No'),)",
        "array(['No'], dtype='<U2')",
        "[np.False_]",
        "[np.int64(0)]",
        "b'No'",
        "[b'No']",
        "{'text': np.str_('No')}",
        "[{'role': 'assistant', 'content': 'No', 'tool_calls': nan, 'logprob': -inf}]",
        '[{"role": "assistant", "content": "No", "tool_calls": NaN}]',
    ],
)
def test_a_cell_that_spells_one_reply(cell, sheet):
    assert rm.score("pope", sheet(cell)).items[0]["extracted"] == "no"


def test_printed_bytes_are_utf8(sheet):
    assert rm.score("answer", sheet(str("café".encode()), "café")).items[0]["text"] == "café"


@pytest.mark.parametrize("cell", ["[None]", "[nan]"])
def test_a_list_of_nothing_is_a_miss(cell, sheet):
    assert rm.score("pope", sheet(cell, "yes")).items[0]["reason"] == "empty"


@pytest.mark.parametrize(
    ("cell", "path"),
    [
        ("['No','No']", "0"),
        ('["No", "No"]', "0"),
        ("['No' 'No']", "1"),
        ("('No', 0.3)", "0"),
        ("{'text':'No','p':0.3}", "text"),
        ("[{'text': 'No', 'p': 0.3}]", "0.text"),
        ("[{'role': 'assistant', 'content': 'No', 'image': <PIL.Image.Image>}]", None),
        ("ChatCompletionMessage(content='No', role='assistant')", None),
    ],
)
def test_a_cell_that_spells_more_than_a_reply(cell, path, sheet):
    with pytest.raises(rm.InputError, match=r"line 2.*saved list or object.*columns=prediction:"):
        rm.score("pope", sheet(cell))
    assert "saved list or object" in str(rm.score("yes-no", sheet(cell)).warnings)
    if path:
        assert rm.score("pope", sheet(cell), columns={"prediction": f"prediction.{path}"}).value("accuracy") == 100


@pytest.mark.parametrize("cell", ["[Answer] no", "(no) no", "'Tis not so", "but no", "nan no"])
def test_what_a_model_writes_stays_text(cell, sheet):
    assert rm.score("pope", sheet(cell)).items[0]["text"] == cell


def test_a_printed_box_gets_no_warning(sheet):
    result = rm.score("box", sheet("[{'bbox_2d': [1, 2, 3, 4], 'label': 'cup'}]", "[1, 2, 3, 4]"), frame="pixels")
    assert (result.score, result.warnings) == (100, [])


def test_a_cell_that_is_merged_over_rows_counts_in_each(tmp_path):
    rows = [{"group": "ab"[n // 3], "id": n, "prediction": "yes", "reference": "no" if n else "yes"} for n in range(5)]
    needs("pandas").DataFrame(rows).set_index(["group", "id"]).to_excel(tmp_path / "run.xlsx")
    assert [item["group"] for item in rm.score("yes-no", tmp_path / "run.xlsx").items] == list("aaabb")


@pytest.mark.parametrize(
    ("word", "encoding", "is_other"),
    [
        ("是", "gbk", True),
        ("кошка", "cp1251", True),
        ("ação à maçã “é” ½ £5…", "cp1252", False),
        ("Größe", "cp1252", False),
    ],
)
def test_a_sheet_in_another_encoding_than_cp1252_is_warned_of(tmp_path, word, encoding, is_other):
    (tmp_path / "run.csv").write_bytes(f"id,prediction,reference\n1,{word},{word}\n".encode(encoding))
    assert any("another encoding" in text for text in rm.score("answer", tmp_path / "run.csv").warnings) == is_other


def test_a_table_in_a_reply_is_not_the_header(tmp_path):
    reply = "No.\n| id | prediction | reference | group |\n| 1 | a | a | g |"
    (tmp_path / "run.csv").write_text(f'id,prediction,reference\n7,"{reply}",no\n')
    assert [(item["id"], item["text"]) for item in rm.score("yes-no", tmp_path / "run.csv").items] == [("7", reply)]


def test_a_printed_list_of_numpy_numbers_is_a_box(tmp_path):
    box = "[np.int64(0), np.int64(0), np.float32(4.0), np.int64(5)]"
    (tmp_path / "run.csv").write_text(f'id,prediction,reference\n1,"{box}","[0, 0, 5, 5]"\n')
    assert rm.score("box", tmp_path / "run.csv", frame="pixels").items[0]["iou"] == 0.8
