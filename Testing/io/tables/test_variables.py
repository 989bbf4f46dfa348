import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.tables.files import Table, read_table
from surrogate_ssm.io.tables.variables import join_table


def join(text, shapes):
    header, *rows = (tuple(line.split(",")) for line in text.split("\n"))
    return join_table(Table("t", header, tuple(rows)), shapes.split())


def named(joined):
    return {variable.name: variable for variable in joined.variables}


def test_rows_are_joined_by_id():
    joined = join(
        "ID,AGE,Height (cm),Bone Mass [g],Sex\nb,30,NA,1,female\na,40,180,2, m\nx,?,tall,3,F",
        "a_L a_R b_R c_L",
    )
    age, height, mass, sex = joined.variables
    assert [(v.name, v.unit) for v in (age, height, mass)] == [
        ("age", ""),
        ("height", "cm"),
        ("Bone Mass", "g"),
    ]
    assert_equal(height.values, [180, 180, np.nan, np.nan])
    assert (sex.name, sex.levels) == ("sex", ("F", "M"))
    assert_equal(sex.values, [1, 1, 0, np.nan])
    assert (joined.people, joined.sides) == (("a", "a", "b", "c"), (None,) * 4)
    assert [warning.split(": ")[1] for warning in joined.warnings] == ["c_L.", "row 3."]


def test_one_row_per_side():
    joined = join("id,side,score\na,R,1\nA,left,2\nb,R,3", "a_L a_R b")
    assert_equal(named(joined)["score"].values, [2, 1, 3])
    assert (joined.people, joined.sides) == (("A", "A", "b"), ("left", "right", "right"))
    assert list(named(joined)) == ["score"]


def test_a_person_column_also_covers_the_other_side():
    joined = join("id,person\ns1_L,7\ns2,7.0\ns3,", "s1_L s1_R s2 s3")
    assert (joined.people, joined.variables) == (("7", "7", "7", "s3"), ())


@pytest.mark.parametrize(
    "text",
    [
        ",scan,age\n1,femur_3,30\n2,femur_1,10\n3,femur_2,20",
        "id,scan,age\n1,femur_3,30\n2,femur_1,10\n3,femur_2,20",
        "age,Number\n30,3\n10,1\n20,2",
        ",age\nfemur_3,30\nfemur_1,10\nfemur_2,20",
    ],
)
def test_the_id_column_is_found(text):
    joined = join(text, "femur_1 femur_2 femur_3")
    assert [v.values.tolist() for v in joined.variables] == [[10, 20, 30]]
    assert not joined.warnings


def test_categories_fold_their_spellings():
    group, sex = join("id,Group,sex\na,Hip  OA,0\nb,hip oa,1.0\nc,control,1", "a b c").variables
    assert (group.levels, group.values.tolist()) == (("control", "Hip OA"), [1, 1, 0])
    assert (sex.levels, sex.values.tolist()) == (("0", "1"), [0, 1, 1])


def test_useless_columns_are_left_out_by_name():
    joined = join("id,finding,Notes,bmi,\na,nail,x,,1\nb,cyst,,-,2\nc,wear,,,3", "a b c")
    assert not joined.variables
    listed = [warning.split(": ")[1] for warning in joined.warnings]
    assert listed == ["finding and Notes.", "bmi.", "column 5."]


def test_a_remark_beside_both_sides_is_still_free_text():
    people = {"a": "nail,x", "b": "cyst,x", "c": "wear,y", "d": "cut,z."}
    rows = [f"{name},{side},{cells}" for name, cells in people.items() for side in "LR"]
    joined = join("\n".join(["id,side,finding,site", *rows, "e,L,,Z"]), "a_L a_R b_L c_R d_L e_L")
    assert {v.name: v.levels for v in joined.variables} == {"site": ("x", "y", "Z")}
    assert joined.warnings[-1].endswith("free text were left out: finding.")


@pytest.mark.parametrize("title", ["HEIGHT[ cm ]", "Height..cm.", "Height \uff08cm\uff09"])
def test_ways_of_writing_a_unit(title):
    (height,) = join(f"id,{title}\na,180", "a").variables
    assert (height.name, height.unit) == ("height", "cm")


def test_a_long_list_is_shortened():
    (warning,) = join("id,age\ns0,1", " ".join(f"s{n}" for n in range(101))).warnings
    assert warning.endswith("s12 and 88 more.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,age\na1,1\nb2,2\nA1 ,3", "row 3.*duplicate ID: row 1"),
        ("id,age\nx,1\ny,2", "No row of t matches.*x and y.*a1, b2"),
        ("id,age\na1,1\nb2,old\nc3,3", "row 2, column 'age': 'old'"),
        ("id,height\na1,5ft\nb2,6ft", "row 1, column 'height'"),
        ("id,side\na1,L\nb2,up", "row 2.*'up' is not a side"),
        ("id,Age,age (y)\na1,1,1", "two columns named 'age'"),
        ("id,age", "no rows"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        join(text, "a1 b2 c3")


def test_a_running_count_is_no_id():
    with pytest.raises(InputError, match="No row"):
        join(",age\n1,2\n2,3\n3,1", "1 2 3")


@pytest.mark.parametrize("folder", ["vsd-femur", "vsd-download/MATLAB/res"])
def test_the_authors_workbook_agrees_with_the_clean_table(data, folder):
    shapes = sorted(path.stem for path in (data / "vsd-femur/femur").iterdir())
    clean = join_table(read_table(data / "vsd-femur/subjects.csv"), shapes)
    saved = join_table(read_table(data / folder / "VSD_Subjects.xlsx"), shapes)
    assert (len(set(clean.people)), clean.warnings, saved.people) == (19, (), clean.people)
    assert named(saved).keys() == named(clean).keys()
    for name, factor in {"age": 1, "sex": 1, "weight": 1, "height": 100}.items():
        assert_allclose(named(saved)[name].values * factor, named(clean)[name].values)


@pytest.mark.parametrize(
    ("name", "count", "levels"),
    [
        ("hippocampus-msd/subjects.csv", 0, []),
        ("prostate-picai-masks/covariates.csv", 11, [3, 2]),
        ("mouse-skull-landmarks/covariates.csv", 5, [2] * 5),
    ],
)
def test_real_tables_join_fully(data, name, count, levels):
    table = read_table(data / name)
    joined = join_table(table, [cell.removesuffix(".nii.gz") for cell in table.column(0)[::-1]])
    assert (len(joined.variables), joined.warnings) == (count, ())
    assert [len(v.levels) for v in joined.variables if v.levels] == levels


def test_a_category_of_numbers_is_declared_in_its_title():
    text = "id,site (category),grade [Category]\na,1,1\nb,2,2\nc,3,2b\nd,2.0,NA"
    site, grade = join(text, "a b c d").variables
    assert (site.name, site.unit, site.levels) == ("site", "", ("1", "2", "3"))
    assert_equal(site.values, [0, 1, 2, 1])
    assert grade.levels == ("1", "2", "2b")
    with pytest.raises(InputError, match=r"'2b' is not a number.*'grade \(category\)'"):
        join(text.replace(" [Category]", ""), "a b c d")
