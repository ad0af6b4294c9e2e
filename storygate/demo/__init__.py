"""`storygate demo`: the whole gate on a scratch repository."""
