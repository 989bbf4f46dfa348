"""The model in the scene, and the views of its landmarks, modes and training shapes."""
