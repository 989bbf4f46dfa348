"""What is known of the patient, and the shapes that remain."""
