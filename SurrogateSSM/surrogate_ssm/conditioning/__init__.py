"""The shapes that remain possible once some surrogates are known."""
