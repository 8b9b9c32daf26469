"""What the controller can ask of a host: typed requests, and their replies."""
