"""The HTTP client, and the cache of files named by sha256."""
