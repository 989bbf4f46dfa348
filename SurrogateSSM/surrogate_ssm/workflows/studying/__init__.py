"""A study: every such bone in many inputs, measured, checked and kept in one folder."""
