"""Boolean volumes, their repair, and the way between them and surfaces."""
