"""A call within its limits: concurrency, rates, retries and the run's caps."""
