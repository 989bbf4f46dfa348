"""What an organ's surface looks like in an image."""
