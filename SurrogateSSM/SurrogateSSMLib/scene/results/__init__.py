"""The nodes that show a fit, a measurement, a prediction or a reconstruction."""
