"""Sparse operators on a mesh's edges."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.geometry.mesh import Mesh

Smoother = Callable[[Floats], Floats]


def adjacency(mesh: Mesh, weights: Floats | None = None) -> sparse.csr_matrix:
    """The symmetric (v, v) matrix with each edge's weight, or one, where vertices are joined."""
    values = np.ones(len(mesh.edges)) if weights is None else weights
    upper = sparse.csr_matrix((values, tuple(mesh.edges.T)), (len(mesh.vertices),) * 2)
    return upper + upper.T


def components(count: int, a: Ints, b: Ints) -> Ints:
    """The component of each of so many nodes, where ``a[i]`` is joined to ``b[i]``."""
    graph = sparse.csr_matrix((np.ones(len(a)), (a, b)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def neighbour_mean(mesh: Mesh) -> sparse.csr_matrix:
    """The (v, v) matrix that replaces each vertex's value by the mean of its neighbours'."""
    joined = adjacency(mesh)
    return sparse.diags(1 / np.maximum(joined.getnnz(axis=1), 1)) @ joined


def neighbourhood_mean(mesh: Mesh, values: Floats, rings: int) -> Floats:
    """Per-vertex values averaged with their neighbours', so many times over."""
    average = neighbour_mean(mesh)
    for _ in range(rings):
        values = (values + 2 * (average @ values)) / 3
    return values


def smoother(mesh: Mesh, stiffness: float) -> Smoother:
    """Gives the per-vertex values x, (v, d), that minimise ``|x − values|² + stiffness·|Lx|²``.

    L takes the mean of its neighbours from each vertex's value.
    """
    identity = sparse.identity(len(mesh.vertices))
    laplacian = identity - neighbour_mean(mesh)
    system = (identity + stiffness * laplacian.T @ laplacian).tocsc()
    solve: Smoother = splu(system, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve
    return solve
