"""Where in a CT a bone may lie, in any pose, from its model alone."""
