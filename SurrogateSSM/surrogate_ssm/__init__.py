"""Statistical shape models, narrowed by what is known about a patient."""

__version__ = "0.1.0"
