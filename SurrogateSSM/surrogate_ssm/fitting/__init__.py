"""Fitting a model to a patient: points, partial surfaces and images."""
