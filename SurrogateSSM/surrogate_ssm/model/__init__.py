"""The shape model and its distributions."""
