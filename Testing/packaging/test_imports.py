"""No file needs more than Slicer bundles just to be imported."""

import ast
from pathlib import Path

MODULE = Path(__file__).parents[2] / "SurrogateSSM"

# These draw with matplotlib, so importing them counts as importing it.
OUTSIDE_SLICER = {"surrogate_ssm.reports.picture", "surrogate_ssm.workflows.demo"}


def eager_imports(node):
    """The dotted names that are imported outside functions and `if TYPE_CHECKING`."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names):
            yield from (module, *(f"{module}.{alias.name}" for alias in names))
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=otherwise):
            yield from eager_imports(ast.Module(otherwise, []))
        case ast.FunctionDef():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from eager_imports(child)


def test_only_the_demo_imports_an_unbundled_package_outside_a_function(available):
    needing_more = {
        ".".join(path.relative_to(MODULE).with_suffix("").parts)
        for path in MODULE.rglob("*.py")
        for name in eager_imports(ast.parse(path.read_bytes()))
        if name in OUTSIDE_SLICER or name.partition(".")[0] not in available
    }
    assert needing_more == OUTSIDE_SLICER
