"""No file needs more than Slicer bundles just to be imported, and none imports itself."""

import ast
from graphlib import TopologicalSorter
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


def test_no_imports_run_in_a_circle():
    """Those in functions and for type checking count, and so do those of an `__init__.py`."""
    files = {
        ".".join(path.relative_to(MODULE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in MODULE.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in files else node.module for name in inner)

    graph = {name: files.keys() & imported(path) for name, path in files.items()}
    order = [*TopologicalSorter(graph).static_order()]  # a circle raises an error that lists it
    assert order.index("surrogate_ssm.model.space") < order.index("surrogate_ssm.shape_model")
