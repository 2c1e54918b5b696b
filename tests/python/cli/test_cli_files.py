"""A file as people save it reads as a clean one does, or gets a message with the place."""

import bz2
import csv
import gzip
import io
import re
import uuid
import zipfile
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from lindep._cli.inputs import read_training
from lindep._cli.main import parse

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(as categories|as dates|the columns .about|Just one|Left out|skipped|several|Took)"
)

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
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.tsv.bgz": gzip.compress(CLEAN.encode()),
    "packed.parquet.gzip": TABLE.to_parquet(compression="gzip"),
    "two unnamed indexes.parquet": TABLE.set_index(
        [TABLE.index // 2, TABLE.index % 2]
    ).to_parquet(),
    "from dask.parquet": TABLE.set_axis(
        pd.Index(np.arange(24) % 5, name="__null_dask_index__")
    ).to_parquet(),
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
    "row names above many empty rows.csv": CLEAN.removeprefix("patient") + ",,,,,\n" * 99,
    "row names.tsv": TABLE.set_index("patient").to_csv(sep="\t", index_label=False),
    "from r.txt": TABLE.set_index("patient").to_csv(
        sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC
    ),
    "spaces before quotes.csv": TABLE.to_csv(index=False, sep="|", quoting=csv.QUOTE_ALL).replace(
        "|", ", "
    ),
    "spaces after quotes.csv": CLEAN.replace('",', '" ,'),
    "some trailing tabs.tsv": TABLE.to_csv(index=False, sep="\t").replace("mild\n", "mild\t\n"),
    "spellings.csv": CLEAN.replace("Zürich", "Zu\u0308rich", 3).replace(", old", ",\xa0old", 2),
    "errors.csv": CLEAN.replace("000,,", "000,#VALUE!,"),
    "newer errors.csv": CLEAN.replace("000,,", "000,#SPILL!,"),
    "escaped return.xlsx": workbook(
        [[x.replace(" ", "_x000D_\n") if isinstance(x, str) else x for x in row] for row in ROWS]
    ),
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
        ("#a,b,c,d,e,f\n" + CLEAN.replace("\n003", '\n#"\n003') + "#end\n", "--comment #"),
        ("a,b,c,d,e,f\n" + TURNED.to_csv(), "--transpose --header 2"),
        (TABLE.to_csv(index=False, sep="^"), "--delimiter ^"),
        (TURNED.assign(about=list("vwxyz")).to_csv(), "--transpose --ignore about"),
        (TABLE.assign(note="1,5")[["note", *TABLE]].to_csv(index=False), "--ignore note"),
        (CLEAN.replace("000,,", "000,-Inf,"), "--missing -Inf"),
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


def column(samples, name):
    (table,) = samples.views.values()
    return table[name].to_pylist()


@pytest.mark.parametrize("at", [0, 3, 6])
@pytest.mark.parametrize("rows", [[0], [23], [4, 5], [2, 17]])
def test_a_stray_quote_stays_in_its_cell(rows, at, tmp_path):
    table = TABLE.copy()
    table.insert(at, "note", ['"' if i in rows else "" for i in range(24)])
    text = table.to_csv(index=False, sep="\t", quoting=csv.QUOTE_NONE)
    assert_clean(read(write(tmp_path, "t.tsv", text), "--ignore", "note"))


def test_a_quoted_cell_may_span_lines(tmp_path):
    path = write(tmp_path, "t.csv", added(["one,\ntwo", "three"] * 12))
    assert column(read(path), "more") == ["one, two", "three"] * 12


@pytest.mark.parametrize("cell", ["one\n#two", "one\n#two\nthree"])
@pytest.mark.parametrize("rows", [[0], [23], range(24)])
@pytest.mark.parametrize("at", [1, 6])
def test_no_comment_begins_in_a_quoted_cell(cell, rows, at, tmp_path):
    table = TABLE.copy()
    table.insert(at, "more", [cell if i in rows else "none" for i in range(24)])
    path = write(tmp_path, "t.csv", f'#"start\n{table.to_csv(index=False)}#end\n')
    found = column(read(path, "--comment", "#"), "more")
    assert found == [text.replace("\n", " ") for text in table.more]


@pytest.mark.parametrize("row", [0, 22, 23])
def test_a_comment_after_a_stray_quote_is_skipped(row, tmp_path):
    table = TABLE.assign(note=['"' if i == row else "" for i in range(24)])
    text = table.to_csv(index=False, sep="\t", quoting=csv.QUOTE_NONE) + "#the\n#end\n"
    assert_clean(read(write(tmp_path, "t.tsv", text), "--ignore", "note", "--comment", "#"))


def test_prose_over_two_lines_is_not_two_rows(tmp_path):
    table = TABLE[["patient", "diagnosis"]].assign(more=["seen\nwell, fed, warm", "no"] * 12)
    samples = read(write(tmp_path, "t.csv", table.to_csv(index=False)))
    assert column(samples, "more") == ["seen well, fed, warm", "no"] * 12


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        (r'"say \"no\", twice"', 'say "no", twice'),
        (r'"5\""', '5"'),
        (r'"C:\data\"', "C:\\data\\"),
        (r'"a \""b\"" c"', r"a \"b\" c"),
    ],
)
def test_a_backslash_may_escape_a_quote(cell, meant, tmp_path):
    path = write(tmp_path, "t.csv", added(["CELL", "x"] * 12).replace("CELL", cell))
    assert column(read(path), "more") == [meant, "x"] * 12


def test_repeated_names_take_no_other_columns_name(tmp_path):
    path = write(tmp_path, "t.csv", "patient,a,a,a (2),diagnosis\nx,1,2,3,p\ny,4,5,6,q\n")
    assert read(path).views["t"].to_pydict() == {"a": [1, 4], "a (3)": [2, 5], "a (2)": [3, 6]}


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (
            {"gene": ["TP53", "MYC", "KIT"], "000": [1, 2, 3], "001": [4, 5, 6]},
            ["TP53", "MYC", "KIT"],
        ),
        ({"000": ["f", "red", "no"], "001": ["m", "tan", "no"]}, ["0", "1", "2"]),
        ({"000": ["NA"] * 3, "001": [4, 5, 6]}, ["0", "1", "2"]),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_transposed_rows_are_named_by_a_column_after_their_numbers(cells, names, tmp_path):
    labels = write(tmp_path, "labels.csv", CLEAN)
    path = write(tmp_path, "t.csv", pd.DataFrame(cells).to_csv())
    samples = read(path, "--transpose", "--labels", str(labels))
    assert (samples.ids, samples.views["t"].column_names) == (["000", "001"], names)


def test_a_stray_quote_in_the_last_row_before_empty_cells(tmp_path):
    path = write(tmp_path, "t.tsv", 'patient\tdiagnosis\tnote\tx\na\tp\tok\t1\nb\tq\t"see\t\n')
    assert read(path).views["t"].to_pydict() == {"note": ["ok", '"see'], "x": [1, None]}


def test_row_numbers_of_stacked_tables_are_no_ids(tmp_path):
    path = write(tmp_path, "t.csv", pd.concat([TABLE.iloc[:, 1:]] * 2).to_csv())
    samples = read_training(parse(["compare", str(path), "--target", "diagnosis"]))
    assert (samples.ids, column(samples, "count")) == (None, [*TABLE["count"]] * 2)


def test_a_short_header_over_a_sparse_last_column_is_announced(tmp_path):
    table = TABLE.set_index("patient").assign(more=[5, *[None] * 23])
    with pytest.warns(UserWarning, match="the first column names the rows"):
        samples = read(write(tmp_path, "t.csv", table.to_csv(index_label=False)))
    assert column(samples, "more")[:2] == [5, None]


@pytest.mark.parametrize("mark", ["?", ".", "unknown"])
def test_a_mark_of_gaps_that_makes_numbers_levels_is_announced(mark, tmp_path):
    path = write(tmp_path, "t.csv", added([1, 2, mark] * 8))
    with pytest.warns(
        UserWarning, match="'more' as categories. If .* marks the gaps, add --missing"
    ):
        read(path)
    assert column(read(path, "--missing", mark), "more") == [1, 2, None] * 8


def test_a_folder_of_parquet_parts_is_one_table_in_their_order(tmp_path):
    (folder := tmp_path / "t.parquet").mkdir()
    (folder / "_SUCCESS").touch()
    table = TABLE.astype({"site": object})  # A part with no site then has no type for it.
    for i in range(24):
        table[i : i + 1].to_parquet(folder / f"part.{i}.parquet", index=False)
    assert_clean(read(folder))


def test_a_folders_keys_are_columns(tmp_path):
    table = TABLE.assign(ward=["a b", None] * 12, week=np.arange(24) // 8 + 9)
    table.to_parquet(tmp_path / "t.parquet", partition_cols=["week", "ward"], index=False)
    samples = read(tmp_path / "t.parquet")
    expected = table.set_index("patient").loc[samples.ids]
    assert column(samples, "week") == sorted(table.week) == list(expected.week)
    assert column(samples, "ward") == [x if x == "a b" else None for x in expected.ward]


@pytest.mark.parametrize("flags", [[], ["--transpose", "--ignore", "symbol"]])
def test_a_gct_file_is_read_as_its_second_line_says(flags, tmp_path):
    rows = ["#1.3", "2 3 1 2", "id symbol p q r", "diagnosis -666 a -666 b", "batch -666 7 8 9"]
    text = "\n".join([*rows, "g1 MYC 1 2 3", "g2 KIT -666 5 6"]).replace(" ", "\t")
    samples = read(path := write(tmp_path, "t.gct", text), *flags)
    assert (samples.ids, list(samples.y)) == (["p", "r"], ["a", "b"])
    assert samples.views["t"].to_pydict() == {"g1": [1, 3], "g2": [-666, 6]}
    assert column(read(path, *flags, "--numeric", "batch"), "batch") == [7, 9]
    with pytest.raises(ValueError, match="not a whole GCT file: line 2 calls for"):
        read(write(tmp_path, "t.gct", text.rpartition("\n")[0]), *flags)


def test_a_workbooks_numbers_owe_nothing_to_its_text(tmp_path):
    rows = [["patient", "typed", "text", "mixed", "diagnosis"]]
    rows += [["a", 2.125, "1,5", 2.125, "NA"], ["b", "#DIV/0!", "NA", "2,5", "EU"]]
    for table, flags in (rows, []), (zip(*rows, strict=True), ["--transpose"]):
        path = write(tmp_path, "t.xlsx", workbook(table))
        with pytest.raises(ValueError, match=r"'1,5' is not a number .* --decimal"):
            read(path, *flags)
        samples = read(path, *flags, "--decimal", ",")
        expected = {"typed": [2.125, None], "text": [1.5, None], "mixed": [2.125, 2.5]}
        assert (samples.views["t"].to_pydict(), list(samples.y)) == (expected, ["NA", "EU"])


def test_a_cell_that_is_merged_downwards_holds_for_each_of_its_rows(tmp_path):
    table = TABLE.fillna({"site": "Chur"}).sort_values(["diagnosis", "site"])
    table.set_index(["diagnosis", "site", "patient"]).to_excel(tmp_path / "t.xlsx")
    samples = read(tmp_path / "t.xlsx")
    assert (list(samples.y), column(samples, "site")) == (list(table.diagnosis), list(table.site))


def test_a_formula_without_a_saved_value_is_announced(tmp_path):
    rows = [ROWS[0], ["000", "=D2*2", *ROWS[1][2:]], *ROWS[2:]]
    with pytest.warns(UserWarning, match="formulas in 'B2' have no saved value"):
        assert_clean(read(write(tmp_path, "t.xlsx", workbook(rows))))


def test_cells_beside_a_table_are_left_out_on_request(tmp_path):
    rows = [[*row, None, *{5: [3], 9: [None, "see me"]}.get(i, [])] for i, row in enumerate(ROWS)]
    path = write(tmp_path, "t.xlsx", workbook(rows))
    with pytest.raises(ValueError, match=r"column 8: it has values but no heading.*--ignore ''"):
        read(path)
    assert_clean(read(path, "--ignore", ""))


def rewritten(content, change):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(data := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name).decode()))
    return data.getvalue()


def test_a_sheets_xml_may_have_a_prefix(tmp_path):
    def change(name, text):
        text = re.sub("<(/?)(?=[a-z])", r"<\1s:", text) if "sheet1" in name else text
        return text.replace("xmlns=", "xmlns:s=") if "sheet1" in name else text

    content = rewritten(workbook([ROWS[0], ["000", "=D2", *ROWS[1][2:]], *ROWS[2:]]), change)
    with pytest.warns(UserWarning, match="formulas in 'B2'"):
        assert_clean(read(write(tmp_path, "t.xlsx", content)))


def test_a_strict_workbook_is_named(tmp_path):
    usual = r"schemas.openxmlformats.org/(\w+)/2006/(?=main|relationships[/\"])(?<!package/2006/)"
    content = rewritten(workbook(ROWS), lambda _, x: re.sub(usual, r"purl.oclc.org/ooxml/\1/", x))
    with pytest.raises(ValueError, match=r"t\.xlsx shows no sheet.*Strict"):
        read(write(tmp_path, "t.xlsx", content))


@pytest.mark.parametrize(
    ("ids", "texts"),
    [
        (pa.array([2e11, 7.0]), ["200000000000", "7"]),
        (
            pa.array([bytes(16), b"a" * 16], pa.uuid()),
            [str(uuid.UUID(x * 16)) for x in ("00", "61")],
        ),
        (pa.array([Decimal(0), Decimal(70)], pa.decimal128(38, 10)), ["0", "70"]),
        (pa.array(["a", "b"], pa.string_view()), ["a", "b"]),
        (pa.array([0, 10**7], pa.timestamp("us")), ["1970-01-01", "1970-01-01 00:00:10"]),
    ],
)
def test_parquets_ids_are_as_a_csv_file_has_them(ids, texts, tmp_path):
    table = pa.table(
        {"lists": [[1], [2]], "patient": ids, "x": [1, 2], "diagnosis": ["NA", "null"]}
    )
    parquet.write_table(table, tmp_path / "t.parquet")
    samples = read(tmp_path / "t.parquet", "--ignore", "lists")
    assert (samples.ids, list(samples.y)) == (texts, ["NA", "null"])


def test_a_range_that_pandas_keeps_in_the_metadata_gives_ids(tmp_path):
    table = TABLE.iloc[:, 1:].set_axis(pd.RangeIndex(5, 53, 2, name="patient"))
    assert read(write(tmp_path, "t.parquet", table.to_parquet())).ids[:2] == ["5", "7"]


def test_numbers_that_pandas_saved_as_categorical_are_levels(tmp_path):
    table = TABLE.assign(more=pd.Categorical([10, 2, None] * 8))
    samples = read(write(tmp_path, "t.parquet", table.to_parquet()))
    assert column(samples, "more") == ["10", "2", None] * 8


def test_a_far_date_in_sparks_old_type(tmp_path):
    days = [datetime(9999, 12, 31), datetime(1500, 1, 1)] * 12
    table = pa.table(TABLE).append_column("more", pa.array(days))
    parquet.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    assert column(read(tmp_path / "t.parquet"), "more") == days


def test_bytes_in_parquet_are_named(tmp_path):
    path = write(tmp_path, "t.parquet", TABLE.assign(more=b"\xff").to_parquet())
    with pytest.raises(ValueError, match="column 'more': it holds binary"):
        read(path)


def test_another_format_is_named(tmp_path):
    TABLE.to_feather(tmp_path / "t.feather")
    with pytest.raises(ValueError, match="is a feather file"):
        read(tmp_path / "t.feather")


DAYS = pd.Series(pd.date_range("2024-03-01 15:30", periods=24, freq="D")).where(TABLE.index != 3)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%MZ",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d %b %Y %H:%M",
        "%d%b%Y:%H:%M:%S",
        "%Y-%b-%d %H:%M",
        "%d/%b/%Y %H:%M",
        "xlsx",
        "parquet",
    ],
)
def test_dates_in_any_form(form, tmp_path):
    table = TABLE.assign(more=DAYS.dt.strftime(form) if "%" in form else DAYS, stay=DAYS - DAYS[0])
    path = tmp_path / f"t.{'csv' if '%' in form else form}"
    getattr(table, {".csv": "to_csv", ".xlsx": "to_excel"}.get(path.suffix, "to_parquet"))(path)
    samples = read(path)
    assert pd.Series(column(samples, "more")).dt.as_unit("s").equals(DAYS.dt.as_unit("s"))
    assert column(samples, "stay")[2] in (pd.Timedelta(days=2), 2)  # pandas gives a workbook days.


def test_the_order_of_day_and_month_follows_the_flag(tmp_path):
    path = write(tmp_path, "t.csv", added(["01/02/2024"] * 24))
    assert [column(read(path, "--dates", x), "more")[0].month for x in ("dmy", "mdy")] == [2, 1]


@pytest.mark.parametrize(
    ("name", "cells"),
    [("line", range(1, 25)), ("_c0", rng.permutation(24)), ("kept", np.r_[:9, 12:27])],
)
def test_a_row_counter_is_a_feature_only_on_request(name, cells, tmp_path):
    path = write(tmp_path, "t.csv", TABLE.assign(**{name: cells}).to_csv(index=False))
    with pytest.raises(ValueError, match=f"'{name}': it counts the rows.*--numeric"):
        read(path)
    assert_clean(read(path, "--ignore", name))
    for flags in ("--numeric", name), ("--view", f"v=dose,{name}"):
        assert column(read(path, *flags), name) == list(cells)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1", "1.0", "2", "?"], [1, 1, 2]),
        (["true", "True", "FALSE", "false"], ["true", "true", "FALSE"]),
        (["né", "ne\u0301", "a b", "a\xa0b"], ["né", "né", "a b"]),
    ],
)
def test_spellings_of_a_label_are_one_class(labels, expected, tmp_path):
    y = read(write(tmp_path, "t.csv", TABLE.assign(diagnosis=labels * 6).to_csv(index=False))).y
    assert (list(y[:3]), len(set(y))) == (expected, 2)


def test_a_measurement_is_no_target_unless_it_is_called_categorical(tmp_path):
    path = write(tmp_path, "t.csv", TABLE.assign(diagnosis=np.arange(24) // 2 / 4).to_csv())
    with pytest.raises(ValueError, match="they are no classes"):
        read(path)
    assert len(set(read(path, "--categorical", "diagnosis").y)) == 12


def changed(name, row, value):
    table = TABLE.astype(object)
    table.loc[row, name] = value
    return table.to_csv(index=False)


def added(cells):
    return TABLE.assign(more=cells).to_csv(index=False)


FAULTS = {
    "row 7, column 'dose': 'high' is not a number": changed("dose", 5, "high"),
    "row 10, column 'count': '<5' is not": "Title\n\n,,\n" + changed("count", 5, "<5"),
    "row 7, column 'dose': '1,5' is not": changed("dose", 5, "1,5"),
    "row 7, column 'dose': 'inf' is not": changed("dose", 5, "inf"),
    "row 7, column 'patient': the ID '001' is repeated": changed("patient", 5, "001"),
    "row 7, column 'patient': the ID is empty": changed("patient", 5, None),
    "row 26: it has 1 cells, but the table has 6": CLEAN + "Source: the ward\n",
    "row 2: it is not utf-8 text.*--encoding": CLEAN.encode("cp1252"),
    "'more': 24 of its 24 values are distinct": added(TABLE.patient + "x"),
    "'01/02/2024' could have the day or the month.*--dates": added(["01/02/2024"] * 24),
    "row 3, column 'more': '31/02/2024' is not a valid": added(["13/02/2024", "31/02/2024"] * 12),
    "row 25, column 'more': 'soon' is not a date": added(["2024-01-31"] * 23 + ["soon"]),
    "'1/31/65' does not show its century": added(["1/31/65"] * 24),
    "row 7: a quote opens a cell": changed("site", 5, "CELL").replace("CELL", '"Thun'),
    "is in the libsvm format": "1 3:0.5 7:1\n0 2:1 9:4\n",
    "'more': '0 kg' has a unit": added([f"{i // 2} kg" for i in range(24)]),
    "row 3, column 'more': '.1.' is not a number": added(
        [f"({i})" if i % 2 else i for i in range(24)]
    ),
    "'more': '1,5' is not a number if the decimal mark is '.'": added(["1,5", "2,5"] * 12),
    "has more than one 'diagnosis'": CLEAN.replace("dose", "diagnosis"),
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
