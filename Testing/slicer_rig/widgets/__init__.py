"""Stand-ins for the widgets of CTK and Slicer, with only names that 5.10 and 5.12 give Python."""
