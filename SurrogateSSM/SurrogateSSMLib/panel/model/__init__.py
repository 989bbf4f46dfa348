"""Step 1: getting a model, judging it and exploring it."""
