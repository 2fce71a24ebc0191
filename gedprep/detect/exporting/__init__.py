"""A detector as a folder that other tools run."""
