"""Git: the two commits, their files and their trees."""
