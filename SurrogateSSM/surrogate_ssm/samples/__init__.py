"""Data to try the product on."""
