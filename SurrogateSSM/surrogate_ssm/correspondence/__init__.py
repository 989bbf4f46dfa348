"""Putting one template mesh on many shapes."""
