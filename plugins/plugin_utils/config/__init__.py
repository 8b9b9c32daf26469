"""Variables and the user's files -> settings, requests and hardware."""
