"""The gold and the systems, as scoring reads them."""
