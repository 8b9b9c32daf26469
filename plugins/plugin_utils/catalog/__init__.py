"""The files of catalog/ as typed data."""
