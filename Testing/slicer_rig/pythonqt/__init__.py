"""Real Qt behind the rules of PythonQt, which is how Slicer offers Qt to Python.

Where PythonQt forgives a mistake in silence, such as a misspelt signal, this raises.
"""
