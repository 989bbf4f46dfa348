"""Checking that an argument is the right kind of node."""

import slicer

from surrogate_ssm.errors import InputError


def require(node: object, kind: str, wanted: str) -> None:
    """Refuse all but a node of the MRML class ``kind``, which the user knows as ``wanted``."""
    if not isinstance(node, getattr(slicer, kind)):
        name = f"The node '{node.GetName()}'" if hasattr(node, "GetName") else f"{node!r:.60}"
        raise InputError(f"{name} is not {wanted}. Give one, as slicer.util.getNode returns it.")
