"""The module's panel. It shows what the logic holds, and each control is a call on the logic."""
