"""Every job of the panel, done in desktop Slicer with mouse and keyboard. See `run.py`."""
