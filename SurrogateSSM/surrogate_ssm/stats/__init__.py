"""Statistics on plain arrays: principal components, the mixture and its bandwidth."""
