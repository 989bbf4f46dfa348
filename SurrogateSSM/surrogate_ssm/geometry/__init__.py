"""Surfaces, volumes and alignment, in LPS millimetres."""
