"""Each kind of MRML node to and from the library's objects."""
