"""Model calls: providers, retries, limits and the sample store."""
