"""Where files come from: the registry, downloads, the mirror and the cache."""
