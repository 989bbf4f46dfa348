"""All of SurrogateSSM that needs 3D Slicer."""
