"""What `storygate init` finds in a repository, and the files that it writes."""
