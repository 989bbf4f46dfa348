"""Testing the scene's model."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from typing import Any

from surrogate_ssm.io.models.ssm import save
from surrogate_ssm.model.values import Value
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.workflows.inputs import AnyPath
from SurrogateSSMLib.job import Folder, Job, flags, switches
from SurrogateSSMLib.logic.base import LogicBase


class ValidatingLogic(LogicBase):
    """This belongs to the first step of the work."""

    def validateJob(
        self,
        out: AnyPath | None = None,
        *,
        export: AnyPath | None = None,
        figures: str = "svg",
        inputs: Sequence[Sequence[str] | str] = (),
        conditions: Sequence[Mapping[str, Value]] = (),
        compare: str | None = None,
        groups: Sequence[str] = (),
        equalSize: bool = False,
        permutations: int | None = None,
        folds: int | None = None,
        full: bool = False,
        seed: int = 0,
        overwrite: bool = False,
    ) -> Job[dict[str, Any]]:
        """Test the scene's model as `surrogate_ssm.validate` does. The scene stays as it is.

        The report, ``out``, and the folder ``export`` need ``matplotlib``.
        """
        model = self._model()
        model.training.require_rows("Validation")
        options = flags(
            out=out,
            export=export,
            figures=figures,
            inputs=[_with_commas([each] if isinstance(each, str) else each) for each in inputs],
            condition=[_with_commas(f"{n}={x}" for n, x in each.items()) for each in conditions],
            compare=compare,
            groups=_with_commas(groups) or None,
            permutations=permutations,
            folds=folds,
            seed=seed,
        )
        options += switches(equal_size=equalSize, full=full, overwrite=overwrite)
        with Folder() as folder:
            save(model, folder.model_file)
            return Job(folder, ["validate", folder.model_file, *options], dict)

    def validateModel(
        self, out: AnyPath | None = None, *, progress: Progress = silent, **options: Any
    ) -> dict[str, Any]:
        """Do a `validateJob` in this process, and wait."""
        return self.validateJob(out, **options).run_here(progress)


def _with_commas(items: Iterable[str]) -> str:
    """Quoted where an item has a comma of its own."""
    line = StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()
