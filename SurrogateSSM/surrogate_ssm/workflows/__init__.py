"""Whole jobs: files in, files and reports out."""
