"""Descriptions of a table, for people to read."""
