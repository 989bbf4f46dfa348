"""Landmarks, and the measurements defined on them."""
