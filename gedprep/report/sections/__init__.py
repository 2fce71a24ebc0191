"""The sections of a report. Each yields nothing for a table that lacks its columns."""
