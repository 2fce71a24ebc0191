"""A reader for each format that `label` takes."""
