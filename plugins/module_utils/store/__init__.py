"""ROOT and its store: immutable entries, their manifests, and what keeps them from gc."""
