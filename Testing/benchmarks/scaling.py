"""The whole build, correspondence included, with ten times the shapes or the vertices."""

from pathlib import Path
from tempfile import TemporaryDirectory

import surrogate_ssm
from surrogate_ssm.io.meshes.files import write_mesh

from . import paper_scale
from .child import cost_of
from .results import at_most, figure

_VERTICES = 6000  # of each file, and of the model


def run(femurs):
    count, vertices = (3, 500) if femurs.few else (paper_scale.SHAPES, _VERTICES)
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = _written(folder / "many", 10 * count, vertices)
        (few, _), (many, peak) = (_build(each, vertices) for each in (files[:count], files))
        coordinates = surrogate_ssm.load(files[0].with_name("model.ssm")).training.shapes.nbytes
        yield figure(f"{count} shapes: time for each", few / count, "s", 3)
        yield at_most(f"{10 * count} shapes: that time grows by", many / few / 10, 1.5, "times")
        yield at_most("  memory", peak / 1e6, round(4 * coordinates / 1e6 + 500), "MB", 0)
        coarse, fine = (
            _build(_written(folder / str(each), min(count, 20), each), each)[0]
            for each in (vertices, 10 * vertices)
        )
        yield at_most(
            f"{10 * vertices} vertices over {vertices}: time", fine / coarse, 12, "times", 1
        )


def _written(folder, count, vertices):
    template, files = paper_scale.template(vertices), []
    for index, shape in enumerate(paper_scale.population(count, vertices)):
        files.append(folder / f"femur{index:04}.ply")
        write_mesh(files[-1], template.with_vertices(shape))
    return files


def _build(files, vertices):
    """With ``--vertices`` a template is made and fitted, although the files share a mesh."""
    out = files[0].with_name("model.ssm")
    return cost_of("build", *files, "--vertices", str(vertices), "--out", out)
