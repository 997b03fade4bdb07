"""Files. Each reader fills a `Draft`, a world of its own, so that a bad file changes nothing."""
