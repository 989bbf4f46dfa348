"""MRML nodes to and from library objects. RAS ends here: the library sees world LPS."""
