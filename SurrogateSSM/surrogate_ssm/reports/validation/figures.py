"""Every figure of a validation, under the name of its file."""

from collections.abc import Collection

from surrogate_ssm.progress import Progress
from surrogate_ssm.reports.validation import pictures, plots
from surrogate_ssm.reports.validation.canvas import RED, saved, styled
from surrogate_ssm.validation.result import Validation

FIGURES = {
    "correspondence": plots.correspondence,
    "modes": pictures.modes,
    "model_quality": plots.curves,
    "predictions": plots.predictions,
    "error_maps": pictures.error_maps,
    "correlations": plots.correlations,
    "remaining_modes": pictures.remaining_modes,
    "explained": pictures.explained,
    "shifts": pictures.shifts,
    "group_difference": pictures.group_difference,
    "group_test": plots.group_test,
}


def draw_all(
    found: Validation, formats: Collection[str], progress: Progress
) -> dict[str, dict[str, bytes]]:
    """Draw each figure that the model has data for, and return its bytes by format and name."""
    files: dict[str, dict[str, bytes]] = {kind: {} for kind in formats}
    with styled():
        for name in progress([*FIGURES], "Drawing"):
            if figure := FIGURES[name](found):
                if found.model.synthetic:
                    figure.text(0.995, 0.005, "SYNTHETIC", ha="right", va="bottom", size=6, c=RED)
                for kind in formats:
                    files[kind][name] = saved(figure, kind)
    return files
