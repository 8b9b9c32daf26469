"""Pure: what to do about a host's GPU driver."""
