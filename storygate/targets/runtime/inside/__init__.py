"""Programs that run in child processes. They use only the standard library, from Python 3.9 and Node 20.6."""
