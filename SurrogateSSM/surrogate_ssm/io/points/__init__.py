"""Landmark files and point sets."""
