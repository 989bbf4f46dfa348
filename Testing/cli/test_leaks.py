"""No output holds the ID of a row without a shape, or a cell of an identifier column."""

from pathlib import Path

from planted import LANDMARKS, SECRETS, TABLE, leaks


def test_no_output_holds_a_planted_id_or_record_number(run, pebble_folder):
    Path("table.csv").write_text(TABLE)
    Path("points.csv").write_text(LANDMARKS)
    assert leaks(Path("table.csv")) == SECRETS
    for number, line in enumerate(
        (
            "build shapes --table table.csv --landmarks points.csv --dry-run --out out/m.ssm",
            "build shapes --table table.csv --landmarks points.csv --out out/m.ssm",
            "info out/m.ssm --json",
            "validate out/m.ssm --out out/report.html --export out/paper --json",
            "condition out/m.ssm --set age=40 --out out/patient",
            "fit out/m.ssm --surface shapes/p1.ply --out out/fit",
            "convert out/m.ssm out/shared.ssm --share",
        )
    ):
        outcome = run(*line.split())
        assert outcome.status == 0, outcome.err
        Path("out").mkdir(exist_ok=True)
        Path(f"out/{number}.txt").write_text(outcome.out + outcome.err, encoding="utf-8")
    assert "match no shape" in Path("out/report.html").read_text(encoding="utf-8")
    files = [each for each in Path("out").rglob("*") if each.is_file()]
    assert {str(file): found for file in files if (found := leaks(file))} == {}
