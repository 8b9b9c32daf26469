"""Errors, file helpers, and the data types that the controller and hosts share."""
