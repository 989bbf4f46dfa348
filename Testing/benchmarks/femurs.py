"""The 35 real femurs: their model, and the models that leave one person out."""

from functools import cached_property

import surrogate_ssm
from real_data import DATA
from surrogate_ssm.anatomy.femur import femur_definitions
from surrogate_ssm.correspondence.population import Correspondence, correspond
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.io.tables import read_table
from surrogate_ssm.io.variables import join_table
from surrogate_ssm.model.assembly import Anatomy, Cohort, assemble
from surrogate_ssm.progress import silent
from surrogate_ssm.workflows.sources import shape_sources

from .raters import median_points

SURFACES = DATA / "vsd-femur" / "femur"
TABLE = DATA / "vsd-femur" / "subjects.csv"
LANDMARKS = DATA / "vsd-femur" / "landmarks_median.csv"
PAPERS_SIX = (
    "femur_length",
    "condyle_distance",
    "neck_length",
    "head_diameter",
    "neck_shaft_angle",
    "anteversion",
)


def person_of(bone):
    """``z001`` of ``z001_L``."""
    return bone.partition("_")[0]


class Femurs:
    """What the benchmarks share. Each part is worked out once, when it is first asked for."""

    def __init__(self, model_file=None):
        self._model_file = model_file
        self.files = {file.stem: file for file in sorted(SURFACES.glob("*.ply"))}
        self.people = sorted({*map(person_of, self.files)})

    @cached_property
    def model(self):
        """Of all the bones, with default settings."""
        if self._model_file:
            return surrogate_ssm.load(self._model_file)
        return surrogate_ssm.build(SURFACES, table=TABLE, landmarks=LANDMARKS, measurements="femur")

    @cached_property
    def fits(self):
        """`fitted` for every bone."""
        return self.fitted(self.files)

    def fitted(self, bones, method="surface"):
        """The model's mean on each of these bones, in the bone's own frame, by its ID."""
        shapes = ShapeSet(shape_sources([self.files[bone] for bone in bones], (), ()), silent)
        found = correspond(shapes, method, self.model.mean_mesh, None, silent)
        return dict(zip(shapes.ids, found.fits, strict=True))

    def without(self, person, fits=None):
        """A model made of the other people's bones, landmarks and table rows.

        Alignment, landmark consensus and PCA are run afresh. The template that was fitted to those
        bones is the mean of all 35, so it has seen the person's surfaces, but no landmark.
        """
        kept = {bone: fit for bone, fit in (fits or self.fits).items() if person_of(bone) != person}
        rows, points = join_table(read_table(TABLE), [*kept]), median_points()
        placed = {i: [*points[bone].items()] for i, bone in enumerate(kept) if bone in points}
        return assemble(
            Correspondence(self.model.mean_mesh, [*kept.values()], []),
            Cohort([*kept], rows.people, rows.sides, rows.variables, placed),
            Anatomy(definitions=femur_definitions()),
            alignment="rigid",
            variance=0.999,
            side=None,
        )

    @cached_property
    def left_out(self):
        """For each bone's ID, the model without its person, and what that model measures on it."""
        found = {}
        for person in self.people:
            model = self.without(person)
            own = [file for bone, file in self.files.items() if person_of(bone) == person]
            found |= {shape.id: (model, shape) for shape in surrogate_ssm.measure(model, own)}
        return found
