"""Work on triangle meshes: closest points, sampling, smoothing, repair and remeshing."""
