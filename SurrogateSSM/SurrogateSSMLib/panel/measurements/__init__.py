"""Step 2: landmarks, and what is measured from them."""
