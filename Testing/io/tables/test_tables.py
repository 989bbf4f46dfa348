import csv
import re

import numpy as np
import openpyxl
import pytest

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.tables.files import Table, read_table, write_table

HEADER = ("id", "sex", "Größe")


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "t.csv"
    path.write_bytes(text.encode(encoding))
    return read_table(path)


def column(*cells):
    return Table("t", ("v",), tuple((cell,) for cell in cells))


@pytest.mark.parametrize(
    "text",
    [
        "id,sex,Größe\n007,M,180.5\n008,F,\n",
        "id;sex;Größe\r\n007;M;180,5\r\n008;F;NA\r\n",
        "id\tsex\tGröße\r007\tM\t180.5\r008\tF",
        "sep=;\nid;sex;Größe\n007;M;180,5\n008;F;-\n",
        'id, sex , Größe\n 007, "M", "180,5"\n008,F,n/a\n',
        ",,,\nOur femurs,,,\nSaved:,today,,\n,id,sex,Größe\n,007,M,180.5\n,,,\n,008,F,\n",
        "# a, b, c, d, e\nid,sex,Größe,\n007,M,180.5,\n# more\n008,F,,\n",
        '"id" "sex" "Größe"\n"007" "M" 180.5\n"008" "F" NA\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_ways_of_saving_give_one_table(tmp_path, text, encoding):
    table = read(tmp_path, text, encoding)
    assert table.header == HEADER
    assert [row[:2] for row in table.rows] == [("007", "M"), ("008", "F")]
    np.testing.assert_equal(table.numbers(2), [180.5, np.nan])


@pytest.mark.parametrize("text", ['"sex"\t"age"\n"a"\t"M"\t3\n', ",sex,age\na,M,3\n"])
def test_row_names_get_an_unnamed_column(tmp_path, text):
    table = read(tmp_path, text)
    assert (table.header, table.rows) == (("", "sex", "age"), (("a", "M", "3"),))


def test_a_workbook_is_read_from_its_first_sheet_with_a_table(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet()
    for row in ([], [None, *HEADER], [None, "007", "M", 180.5], [None, 8, "F"]):
        sheet.append(row)
    workbook.save(tmp_path / "T.XLSX")
    table = read_table(tmp_path / "T.XLSX")
    assert (table.header, table.rows) == (HEADER, (("007", "M", "180.5"), ("8", "F", "")))
    assert table.line(1) == "line 4"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "2", "−3e2", ".5"], [1.234, 2, -300, 0.5]),
        (["1,234", "1,5", "0,125"], [1.234, 1.5, 0.125]),
        (["1,234.5", "1.234,5", "1 234", "1'234.5"], [1234.5, 1234.5, 1234, 1234.5]),
    ],
)
def test_numbers(cells, values):
    assert column(*cells).numbers(0).tolist() == values


@pytest.mark.parametrize(
    "cells", [["7", "1,234"], ["1.5", "1,234"], ["1,5", "1.234"], ["1", "inf"], ["1", "1e999"]]
)
def test_an_ambiguous_or_infinite_number_is_named(cells):
    with pytest.raises(InputError, match=f"t, row 2, column 'v': '{cells[1]}'"):
        column(*cells).numbers(0)


def test_a_message_counts_the_lines_of_the_file(tmp_path):
    table = read(tmp_path, 'Title\n\nid,note,v\na,"two\nlines",1\nb,,tall\n')
    with pytest.raises(InputError, match="line 6, column 'v': 'tall' is not a number"):
        table.numbers(2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "id,height\na,1,75\nb,1,80\n", "line 2: 3 cells"),
        ("t.csv", 'id,note\na,"open\nb,c\n', "line 2.*quotation"),
        ("t.csv", ",,\n,,\n", "no table"),
        ("t.xlsx", "id,age\na,1\n", "damaged"),
        ("t.xls", "id,age\na,1\n", "Save it as .xlsx"),
    ],
)
def test_a_broken_table_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    path = tmp_path / "t.csv"
    rows = [["=1+1", np.float64(-1.5)], ["-x", np.nan], ["a,é", 3], ["-2", None]]
    write_table(path, ["@id", "v"], rows)
    written = list(csv.reader(path.read_text(encoding="utf-8").splitlines()))
    assert written == [["'@id", "v"], ["'=1+1", "-1.5"], ["'-x", ""], ["a,é", "3"], ["-2", ""]]
    assert read_table(path).column(0) == [row[0] for row in rows]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv"])
@pytest.mark.parametrize("text", ["\t=1+1", "+A1", "a;=1+1", "a\t@b", "a\n=1+1", "a,=1+1"])
def test_no_formula_starts_where_a_spreadsheet_may_split_the_text(tmp_path, name, text):
    write_table(tmp_path / name, ["id", "v"], [[text, 1], ["b", 2]])
    assert not re.search(r'(^|[;\t\n])"?[=+@]', (tmp_path / name).read_text())
    assert read_table(tmp_path / name).column(0) == [text.strip(), "b"]


def test_the_goldman_table(data):
    table = read_table(data / "goldman/goldman.csv")
    both = np.array([table.numbers(table.find(name)) for name in ("LFML", "LFHD")])
    both = both[:, ~np.isnan(both).any(axis=0)]
    assert (len(table.rows), len(table.header), both.shape[1]) == (1538, 66, 1414)
    assert both.mean(axis=1) == pytest.approx([427.081, 43.434], abs=1e-3)
