"""A validation's report, and the files for a paper."""
