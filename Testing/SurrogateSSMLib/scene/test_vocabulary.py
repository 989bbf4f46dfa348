import re
from pathlib import Path

from surrogate_ssm.diagnostics import Diagnostic, Option, Position
from SurrogateSSMLib.scene import vocabulary
from SurrogateSSMLib.scene.vocabulary import for_slicer


def test_positions_are_ras_and_options_are_controls_and_names_are_left_alone():
    weak = Diagnostic("weak", "Weak at ", Position(12, -30, 0), ". Use ", Option("cut", "trim"))
    summary = for_slicer({"warnings": [weak.about("LPS (1, 2, 3) --side")]})
    (warning,) = summary["warnings"]
    assert warning == "LPS (1, 2, 3) --side: Weak at RAS (-12, 30, 0). Use 'Cut shapes' = 'trim'"
    assert warning.code == "weak"


def test_every_control_that_a_message_names_is_in_the_panel():
    file = Path(vocabulary.__file__)
    panel = "".join(each.read_text("utf-8") for each in (file.parents[1] / "panel").rglob("*.py"))
    controls = re.findall(r': _\("(.+)"\),', file.read_text("utf-8"))
    assert "Cut shapes" in controls
    assert not [each for each in controls if not re.search(rf'_\("{each}[:.]*"\)', panel)]
