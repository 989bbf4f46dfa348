"""Landmarks and measurements on the mean shape."""

from SurrogateSSMLib.logic.base import LogicBase


class MeasurementLogic(LogicBase):
    """The second step of the work."""
