"""Surface files."""
