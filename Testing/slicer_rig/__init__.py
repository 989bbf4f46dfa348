"""Slicer without its desktop: the real MRML of slicer-core, and stand-ins for the little else."""
