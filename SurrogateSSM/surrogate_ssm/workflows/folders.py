"""The comment in the header of a predicted mesh."""

from surrogate_ssm.workflows.provenance import provenance

__all__ = ["provenance"]
