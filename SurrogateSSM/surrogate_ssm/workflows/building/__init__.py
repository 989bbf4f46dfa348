"""From a set of shapes to a model, and changes to that set."""
