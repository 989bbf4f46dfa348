import pytest

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.text import read_json, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["id;Größe\r\nMüller;1,8\r\n", "é", "angle (°),µm", "{}[],,;;##", "# charset=cp1252 €"]
)
def test_text_is_read_in_the_usual_encodings(tmp_path, encoding, text):
    path = tmp_path / "a.txt"
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (bytes(range(256)), "not a text file"),
        (b'{\n"a": 1,\n"b" 2}', "line 3, column 5"),
        (b'{"a": {"b": 1, "b": 2}}', "'b' twice"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=["missing", "empty", "blank", "binary", "syntax", "duplicate", "nested"],
)
def test_an_unusable_file_is_named(tmp_path, content, message):
    path = tmp_path / "a.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=message) as caught:
        read_json(path)
    assert "a.json" in str(caught.value)


def test_minus_signs_among_numbers_are_read_as_utf8(tmp_path):
    text = "file,side,landmark,x,y,z\n" + "a.nii.gz,right,head_centre,−99.8,−4.3,−103.1\n" * 6
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_text(tmp_path / "a.csv") == text


def test_an_endless_integer_is_infinite(tmp_path):
    (tmp_path / "a.json").write_text(f"[7, {'9' * 5000}]")
    assert read_json(tmp_path / "a.json") == [7, float("inf")]


def test_json_is_read_after_a_byte_order_mark(tmp_path):
    path = tmp_path / "a.json"
    path.write_text('{"é": [1, null]}', encoding="utf-8-sig")
    assert read_json(path) == {"é": [1, None]}
