"""Static checks on an output: the questions that a parser can answer without a judge."""
