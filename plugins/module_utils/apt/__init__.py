"""The host's apt and dpkg, through which only the driver is installed."""
