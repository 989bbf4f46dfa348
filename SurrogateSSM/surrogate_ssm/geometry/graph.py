"""Sparse operators on a mesh's edges."""

import numpy as np
from scipy import sparse

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh


def adjacency(mesh: Mesh, weights: Floats | None = None) -> sparse.csr_matrix:
    """The symmetric (v, v) matrix with each edge's weight, or one, where vertices are joined."""
    values = np.ones(len(mesh.edges)) if weights is None else weights
    upper = sparse.csr_matrix((values, tuple(mesh.edges.T)), (len(mesh.vertices),) * 2)
    return upper + upper.T


def neighbour_mean(mesh: Mesh) -> sparse.csr_matrix:
    """The (v, v) matrix that replaces each vertex's value by the mean of its neighbours'."""
    joined = adjacency(mesh)
    return sparse.diags(1 / np.maximum(joined.getnnz(axis=1), 1)) @ joined


def laplacian(mesh: Mesh) -> sparse.csr_matrix:
    """The (v, v) matrix that gives each vertex's value less the mean of its neighbours'."""
    return sparse.identity(len(mesh.vertices), format="csr") - neighbour_mean(mesh)
