"""Getting a model, judging it, exploring it and saving it."""
