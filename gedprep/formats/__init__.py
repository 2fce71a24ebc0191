"""Other people's file formats. Readers give annotations to `label`; writers take rows from `export`."""
