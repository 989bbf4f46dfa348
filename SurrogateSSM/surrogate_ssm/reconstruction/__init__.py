"""A damaged bone, from its fragments and its contralateral."""
