"""A writer for each format of `export`."""
