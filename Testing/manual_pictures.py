"""Makes the manual's pictures, by using the panel on the synthetic example.

python Testing/manual_pictures.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import slicer
from PIL import Image

from slicer_rig import desktop
from slicer_rig.user import User
from slicer_rig.views import render_slice, three_d_view


def save(user, path, *views, width):
    """The panel, and beside it each view, which is a function of a size."""
    user.wait()
    user.screenshot(path, 460)
    panel = np.array(Image.open(path).convert("RGB"))
    pictures = [view((width, len(panel))) for view in views]
    Image.fromarray(np.hstack([panel, *pictures])).save(path, optimize=True)


def in_3d(size):
    with three_d_view(size) as picture:
        return picture()


def walk_through(user, logic, folder):
    user.click("Try the example")
    user.wait()
    image, example = logic.getFitInputs().volume, slicer.util.getNode("SSM example points*")
    positions = slicer.util.arrayFromMarkupsControlPoints(example)
    clicks = {example.GetNthControlPointLabel(n): at for n, at in enumerate(positions)}

    def coronal(name, width):
        return lambda size: (
            render_slice(
                image, "Coronal", clicks[name] - [-15, 0, 80], width * size[1] / size[0], size
            ).pixels
        )

    user.expand("Build a model")
    user.click_row("Quality", logic.getQuality()[2].id)
    save(user, folder / "panel-model.png", in_3d, width=600)

    step = user.within("2. Measurements")
    for name in ("femur_length", "neck_shaft_angle", "epicondylar_width"):
        step.check_row("Measurements", name)
    step.type("Name", "trochanters")
    step.choose("Point 1", "SGT")
    step.choose("Point 2", "LT")
    save(user, folder / "panel-measurements.png", in_3d, width=900)
    logic.showMeasurements([])

    step = user.within("3. Patient")
    step.choose("sex", "F")
    step.slide("femur_length", 447)
    save(user, folder / "panel-patient.png", in_3d, width=600)
    step.click("Forget all values")

    step = user.within("4. Fit to image")
    for name, position in clicks.items():
        step.choose("Point", name)
        step.click_in_view(position)
    save(user, folder / "panel-points.png", coronal("SFH", 150), in_3d, width=450)
    step.click("Fit")
    save(user, folder / "panel-fit.png", coronal("SFH", 150), in_3d, width=450)


def main(folder=Path(__file__).parents[1] / "Resources"):
    desktop.start()
    import SurrogateSSM

    with desktop.running(SurrogateSSM) as panel:
        walk_through(User(panel.parent), panel.logic, Path(folder))


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1] / "SurrogateSSM"))
    main(*sys.argv[1:])
