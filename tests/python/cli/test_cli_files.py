"""A file as people save it reads as a clean one does, or gets a message with the place."""

import gzip
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lindep._cli.inputs import read_training
from lindep._cli.main import parse

pytestmark = pytest.mark.filterwarnings("ignore:.*as categories")

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "patient": [f"{i:03}" for i in range(24)],
        "dose": np.r_[np.nan, rng.normal(0, 900, 23).round(2)],
        "site": ["Zürich", "Bern, old", None] * 8,
        "count": rng.integers(5000, size=24),
        "smoker": [True, False, False] * 8,
        "diagnosis": ["None", "mild"] * 12,
    }
)
CLEAN = TABLE.to_csv(index=False)
GERMAN = TABLE.to_csv(index=False, sep=";", decimal=",")
TURNED = TABLE.set_index("patient").T


def read(path, *more):
    arguments = ["compare", str(path), "--id", "patient", "--target", "diagnosis", *more]
    return read_training(parse(arguments))


def assert_clean(samples):
    (table,) = samples.views.values()
    assert (samples.ids, list(samples.y)) == (list(TABLE.patient), list(TABLE.diagnosis))
    expected = TABLE.iloc[:, 1:-1].astype(object).where(TABLE.notna(), None)
    assert [cells.to_pylist() for cells in table.columns] == expected.T.to_numpy().tolist()


def grouped(template, marks):
    swap = str.maketrans(",.", marks)
    numbers = TABLE[["dose", "count"]].map(lambda x: f"{x:,}".translate(swap), na_action="ignore")
    return TABLE.assign(**numbers).to_csv(index=False, sep=template)


def workbook(rows, *others):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for name in others:
        book.create_sheet(name).append(["a", "b"])
    book.save(data := io.BytesIO())
    return data.getvalue()


ROWS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]
FORMS = {
    "clean.csv": CLEAN,
    "tabs.tsv": TABLE.to_csv(index=False, sep="\t", na_rep="NA"),
    "packed.tsv.gz": gzip.compress(TABLE.to_csv(index=False, sep="\t").encode()),
    "semicolons.csv": GERMAN,
    "thousands.csv": grouped(",", ",."),
    "german thousands.csv": grouped(";", ".,"),
    "french thousands.csv": grouped(";", "\u202f,"),
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac.csv": CLEAN.replace("\n", "\r"),
    "empty rows.csv": "\n" + CLEAN.replace("\n003", "\n\n,,,,,\n  \n,\n003") + "\n\n",
    "title.csv": "Study 5, spring\nExported,today\n\n" + CLEAN,
    "padded title.csv": "sep=;\nStudie für 2024;;;;;\n;;;;;\n" + GERMAN,
    "capitals.csv": CLEAN.replace("patient", " Patient ").replace("diagnosis", "DIAGNOSIS"),
    "spaces.csv": GERMAN.replace(";", " ; "),
    "trailing delimiters.csv": re.sub(r"(?<!sis)\n", ",\n", CLEAN),
    "row numbers.csv": TABLE.to_csv(),
    "row names.tsv": TABLE.set_index("patient").to_csv(sep="\t", index_label=False),
    "typed.parquet": TABLE.astype({"site": "category"}).to_parquet(),
    "indexed.parquet": TABLE.set_index("patient").rename_axis(None).to_parquet(),
    "book.xlsx": workbook([["A title"], [], *([None, *row] for row in ROWS), [], [None]]),
}


def write(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", FORMS)
def test_the_form_of_a_file_changes_nothing(name, tmp_path):
    assert_clean(read(write(tmp_path, name, FORMS[name])))


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (TURNED.to_csv(), "--transpose"),
        ("Expression\n" + TURNED.to_csv(sep="\t", index_label="gene"), "--transpose"),
        (CLEAN.encode("cp1252"), "--encoding cp1252"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (CLEAN.replace("000,,", "000,-999,"), "--missing -999"),
        (TABLE.assign(note=TABLE.patient + "x").to_csv(index=False), "--ignore no*"),
    ],
    ids=lambda x: x if x[:2] == "--" else "",
)
def test_flags_say_what_a_file_cannot(content, flags, tmp_path):
    assert_clean(read(write(tmp_path, "table.csv", content), *flags.split()))


def test_na_is_a_gap_among_values_but_text_as_an_id_or_a_name(tmp_path):
    path = write(tmp_path, "t.csv", "gene,NA,b\nNA,NA,1\ndiagnosis,p,q\n")
    samples = read(path, "--transpose")
    assert (samples.ids, samples.views["t"].to_pydict()) == (["NA", "b"], {"NA": [None, 1]})


def test_a_sheet_of_several_is_chosen_by_name(tmp_path):
    path = write(tmp_path, "book.xlsx", workbook(ROWS, "Other"))
    assert_clean(read(f"{path}#sheet"))
    with pytest.raises(ValueError, match="has the sheets 'Sheet', 'Other'"):
        read(path)


def test_numbers_that_could_be_either_follow_the_flag(tmp_path):
    path = write(tmp_path, "t.csv", "patient;x;diagnosis\na;1,234;p\nb;12;q\n")
    with pytest.raises(ValueError, match=r"row 2, column 'x': '1,234' could have .* --decimal"):
        read(path)
    found = [read(path, "--decimal", mark).views["t"]["x"].to_pylist() for mark in ",."]
    assert found == [[1.234, 12], [1234, 12]]


def changed(column, row, value):
    table = TABLE.astype(object)
    table.loc[row, column] = value
    return table.to_csv(index=False)


def added(cells):
    return TABLE.assign(more=cells).to_csv(index=False)


FAULTS = {
    "row 7, column 'dose': 'high' is not a number": changed("dose", 5, "high"),
    "row 10, column 'count': '<5' is not": "Title\n\n,,\n" + changed("count", 5, "<5"),
    "row 7, column 'dose': '1,5' is not": changed("dose", 5, "1,5"),
    "row 7, column 'dose': 'inf' is not": changed("dose", 5, "inf"),
    "row 7, column 'patient': the ID '001' is repeated from row 3": changed("patient", 5, "001"),
    "row 7, column 'patient': the ID is empty": changed("patient", 5, None),
    "row 26: it has 1 cells, but the table has 6": CLEAN + "Source: the ward\n",
    "row 2: it is not utf-8 text.*--encoding": CLEAN.encode("cp1252"),
    "'more': 24 of its 24 values are distinct": added(TABLE.patient + "x"),
    "'more': it holds dates": added(["2024-01-31", "2024-02-01"] * 12),
    "'more': its numbers have units": added([f"{i // 2} kg" for i in range(24)]),
    "'more': it holds '1,5', but the file's decimal mark": added(["1,5", "2,5"] * 12),
    "columns 2 and 6 are both named 'diagnosis'": CLEAN.replace("dose", "diagnosis"),
    "column 2: it has values but no heading": CLEAN.replace("dose", ""),
    "no column 'diagnosis' for --target; it has 'diagnoses'": CLEAN.replace("osis", "oses"),
    "no column 'patient' of IDs.*--transpose": TURNED.to_csv(index_label="gene"),
    "has a header but no rows": CLEAN.splitlines()[0],
    "row 1: it holds numbers": "0.5,1.5\n2.5,3.5\n",
    "is empty": "\n",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_place(message, tmp_path):
    with pytest.raises(ValueError, match=rf"table\.csv.*{message}"):
        read(write(tmp_path, "table.csv", FAULTS[message]))


def test_a_place_in_a_transposed_file_is_the_files_own(tmp_path):
    turned = TURNED.copy()
    turned.loc["dose", "005"] = "high"
    with pytest.raises(ValueError, match="column 7, row 'dose': 'high'"):
        read(write(tmp_path, "table.csv", turned.to_csv()), "--transpose")


@pytest.mark.parametrize("name", ["packed.tsv.gz", "typed.parquet", "book.xlsx"])
def test_a_file_that_was_cut_short(name, tmp_path):
    with pytest.raises(ValueError, match=f"{name} is not a whole"):
        read(write(tmp_path, name, FORMS[name][:-40]))
