"""Landmarks, and what is measured from them."""
