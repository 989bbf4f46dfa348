"""What is entered for the patient, and the shapes that follow from it."""
