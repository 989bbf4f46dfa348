"""Step 3: what is known of the patient, and the shapes that remain."""
