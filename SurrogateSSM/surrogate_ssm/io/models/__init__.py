"""Files of shape models and of measurement definitions."""
