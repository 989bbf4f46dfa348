"""Models of several organs, and predicting one from the others."""
