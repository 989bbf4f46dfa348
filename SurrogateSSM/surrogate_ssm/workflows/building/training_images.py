"""Finding each training shape's image."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.errors import InputError, each_or_all_faults
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.ids import ShapeIndex
from surrogate_ssm.io.shapes import shape_id
from surrogate_ssm.io.suffixes import IMAGE_SUFFIXES, suffix_of
from surrogate_ssm.progress import Progress
from surrogate_ssm.wording import listed

ImageSources = dict[str, Callable[[], Volume]]
"""How to get the image of each of some shapes, by the shape's ID."""

_FEWEST_IMAGES = 3


def find_images(folder: Path, shape_ids: list[str]) -> ImageSources:
    """The files and DICOM folders that are named after a shape, or after its person.

    The channel number that nnU-Net appends, as in ``case_0000``, is passed over.
    """
    from surrogate_ssm.io.images.files import read_volume

    if not folder.is_dir():
        raise InputError(
            f"{folder} is no folder. Give ", Option("images"), " a folder with an image per shape."
        )
    entries = (each for each in sorted(folder.iterdir()) if not each.name.startswith("."))
    images = {
        (each.name if each.is_dir() else shape_id(each)): each
        for each in entries
        if each.is_dir() or suffix_of(each) in IMAGE_SUFFIXES
    }
    if all(name.endswith("_0000") for name in images):
        images = {name.removesuffix("_0000"): path for name, path in images.items()}
    matches = ShapeIndex(shape_ids).match((name, None) for name in images)
    return {
        shape_ids[index]: partial(read_volume, images[name])
        for (name, _), indices in matches.items()
        for index in indices
    }


def check_image_ids(images: ImageSources, shape_ids: Sequence[str]) -> None:
    """Refuse an image that is of none of these shapes."""
    if unknown := [name for name in images if name not in shape_ids]:
        raise InputError(
            f"There is an image for {listed(unknown)}, but no such shape. "
            f"Give it under one of the IDs {listed(shape_ids)}."
        )


def check_images(images: ImageSources, shapes: ShapeSet, progress: Progress) -> list[Diagnostic]:
    """Refuse images that cannot be read or that miss their shape. Returns any warnings."""
    check_image_ids(images, shapes.ids)
    if len(images) < _FEWEST_IMAGES:
        raise InputError(
            f"Only {len(images)} of the images are named after a shape, and learning takes three. "
            f"Name each like {shapes.ids[0]}.nii.gz."
        )
    warnings: list[Diagnostic] = []

    def check(name: str) -> None:
        image = images[name]()
        warnings.extend(image.warnings)
        if image.contains(shapes.as_given(shapes.ids.index(name)).vertices).mean() < 0.1:
            raise InputError(
                f"The shape {name} lies outside its image. Check that they belong together, and "
                "whether the shape's file is in RAS or LPS."
            )

    each_or_all_faults(check, progress(sorted(images), "Reading images"), "images")
    if missing := [name for name in shapes.ids if name not in images]:
        warnings.append(
            Diagnostic(
                "images_missing",
                f"Shapes with no image were not used to learn the appearance: {listed(missing)}.",
            )
        )
    return [*dict.fromkeys(warnings)]
