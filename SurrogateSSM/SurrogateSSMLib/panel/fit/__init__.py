"""Fitting to an image, and measuring the result."""
