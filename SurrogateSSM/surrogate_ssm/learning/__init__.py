"""Making shape models: from shapes, by revising another, or without its individuals."""
