"""Where a saw or a field of view has cut a surface."""
