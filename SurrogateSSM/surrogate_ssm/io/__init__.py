"""Every file format. What comes in is converted to LPS millimetres."""
