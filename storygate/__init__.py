"""The merge gate for LLM prompts."""
