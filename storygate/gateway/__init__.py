"""Every model call passes here: the store, the limits and the retries. litellm and the recorder are its entrances."""
