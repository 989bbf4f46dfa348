"""What is written and said of a damaged bone's reconstruction."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.regions import write_boxes
from surrogate_ssm.io.transforms import write_motion
from surrogate_ssm.reconstruction.result import Reconstruction
from surrogate_ssm.wording import counted
from surrogate_ssm.workflows.provenance import stamp_of_fit
from surrogate_ssm.workflows.results import Fit

STL, MISSING, DEVIATION = "reconstruction.stl", "missing.stl", "deviation.vtp"
SUGGESTED = "suggested_ignore.mrk.json"
DEVIATION_MM = "deviation_mm"


def sentences_on(fit: Fit) -> Iterator[str]:
    """What a report says of the reconstruction, if there is anything to say."""
    if not fit.is_of_damage:
        return
    found = fit.reconstruction.summary()
    if fit.unaided:
        yield "A damaged region was ignored."
    for number, piece in enumerate(found["pieces"][1:], 2):
        turn, move = piece["rotation"], piece["displacement"]
        yield f"Piece {number} goes back by {turn:.1f}° and {move:.1f} mm."
    if found["missing_volume"]:
        yield f"{found['missing_volume'] / 1000:.1f} cm³ of bone are missing."
    for key, what in (("differences", "healthy"), ("differences_from_opposite", "the opposite")):
        if any(found[key].values()):
            units = {name: fit.model.surrogates[name].unit for name in found[key]}
            each = (f"{name} {x:+z.1f} {units[name]}".strip() for name, x in found[key].items())
            yield f"As found, less {what}: {', '.join(each)}."
    if regions := found["suggested_regions"]:
        yield f"Further off than the model allows: {counted(len(regions), 'region')}."


def reconstruction_files(pieces: int) -> list[str]:
    """List every file that `write_reconstruction` may write."""
    return [STL, MISSING, DEVIATION, SUGGESTED, *map(_motion_file, range(2, pieces + 1))]


def write_reconstruction(made: Reconstruction, folder: Path) -> None:
    """Write the solids to print, the deviation map, the suggested regions and the motions."""
    fit = made.fit
    comment = replace(stamp_of_fit(fit), record=None).comment
    write_mesh(folder / STL, made.mesh, comment=comment)
    if made.missing:
        write_mesh(folder / MISSING, made.missing, comment=comment)
    if fit.seen.any():
        scalars = {DEVIATION_MM: made.deviation, "suggested": made.suggested * 1.0}
        write_mesh(folder / DEVIATION, made.bone, scalars=scalars, comment=comment)
    if made.boxes:
        write_boxes(folder / SUGGESTED, {f"Suggested {n}": x for n, x in enumerate(made.boxes, 1)})
    for number, piece in enumerate(fit.pieces[1:], 2):
        write_motion(folder / _motion_file(number), piece.motion)


def _motion_file(number: int) -> str:
    return f"piece_{number}.h5"
