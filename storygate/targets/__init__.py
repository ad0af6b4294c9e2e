"""The ways from a case to an output: a template, a builder, a pipeline, an app or a command."""
