"""Damaged tables, points and definitions give usable values or an InputError, and nothing else."""

import json
import random
from contextlib import suppress

import numpy as np
import openpyxl
import pytest

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.models.definitions import read_definitions, write_definitions
from surrogate_ssm.io.points.files import read_points
from surrogate_ssm.io.tables.files import read_table
from surrogate_ssm.io.tables.variables import join_table

TABLE = 'id,side,Height (cm),sex,group\na,L,180.5,M,"x"\nb,R,NA,F,y\nc,,170,f,y\n'
POINTS = {
    "p.csv": "id,side,landmark,x,y,z\na,L,A,1.5,2,3\nb,R,B,4,5,6\n",
    "bare.csv": "A,1,2,3\nB,4,5,6\n",
    "p.fcsv": "# CoordinateSystem = RAS\n1,1.5,2,3,0,0,0,1,1,1,0,A,,,2,0\n",
    "p.json": '[{"id": "A", "coordinates": [1, 2, 3]}]',
    "p.mrk.json": '{"markups": [{"coordinateSystem": "RAS", "coordinateUnits": "mm", '
    '"controlPoints": [{"label": "A", "position": [1, 2, 3]}]}]}',
}
DEFINITIONS = """{"version": 1,
"axes": {"s": {"type": "shaft", "points": ["a", "b"], "span": [0.2, 0.7]}},
"measurements": {"c": {"type": "curvature", "points": ["a"], "radius": 9},
"t": {"type": "signed_angle", "axes": ["s", {"type": "line", "points": ["a", "e"]}], "about": "s"}}}
"""
NOISE = [b"", b"\xff", b"\0", b"1e999", b"null", b"[]", *(bytes([c]) for c in b'\n\r\t,;"#-.0 ')]


def outcomes(path, content, read):
    """What ``read`` returns for those of 150 damaged copies that it does not refuse."""
    rng = random.Random(0)
    results, messages = [], []
    for _ in range(150):
        damaged = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(damaged) + 1)
            damaged[start : start + rng.choice([0, 1, 1, 4, 999])] = rng.choice(NOISE)
        path.write_bytes(damaged)
        try:
            results.append(read(path))
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert results
    assert all(path.name in message for message in messages)
    return results


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_damaged_tables(tmp_path, name):
    path = tmp_path / name
    workbook = openpyxl.Workbook()
    for line in TABLE.splitlines():
        workbook.active.append(line.split(","))
    workbook.save(tmp_path / "t.xlsx")
    (tmp_path / "t.csv").write_text(TABLE)
    for joined in outcomes(path, path.read_bytes(), lambda p: join_table(read_table(p), "abc")):
        assert all(
            v.values.shape == (3,) and not np.isinf(v.values).any() for v in joined.variables
        )


@pytest.mark.parametrize("name", POINTS)
def test_damaged_points(tmp_path, name):
    for points in outcomes(tmp_path / name, POINTS[name].encode(), read_points):
        assert all(p.name and np.isfinite(p.position).sum() == 3 for p in points)


def test_damaged_definitions(tmp_path):
    path = tmp_path / "d.json"
    assert all(each.named for each in outcomes(path, DEFINITIONS.encode(), read_definitions))


def with_one_value_replaced(document):
    yield from (None, True, -1, 10**400, "", "a", [], [[]], {}, {"type": []})
    if isinstance(document, dict):
        for key, value in document.items():
            yield from (document | {key: each} for each in with_one_value_replaced(value))
    elif isinstance(document, list):
        for at, value in enumerate(document):
            for each in with_one_value_replaced(value):
                yield [*document[:at], each, *document[at + 1 :]]


def test_definitions_with_any_value_replaced_are_refused_or_can_be_written(tmp_path):
    path, accepted = tmp_path / "d.json", 0
    for document in with_one_value_replaced(json.loads(DEFINITIONS)):
        path.write_text(json.dumps(document))
        try:
            definitions = read_definitions(path)
        except InputError:
            continue
        write_definitions(path, definitions)
        assert read_definitions(path) == definitions
        accepted += 1
    assert accepted


@pytest.mark.parametrize("name", ["p.json", "p.mrk.json"])
def test_points_with_any_value_replaced(tmp_path, name):
    points = []
    for document in with_one_value_replaced(json.loads(POINTS[name])):
        (tmp_path / name).write_text(json.dumps(document))
        with suppress(InputError):
            points += read_points(tmp_path / name)
    assert points
    assert all(np.isfinite(p.position).sum() == 3 for p in points)
