"""Locks and bundles on the controller's disk."""
