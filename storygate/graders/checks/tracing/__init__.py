"""`traces_to`: proof, from the syntax tree, of where a property gets its value."""
