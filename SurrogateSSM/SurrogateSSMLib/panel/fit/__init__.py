"""Step 4: fitting to an image, and measuring the result."""
