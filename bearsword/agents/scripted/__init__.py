"""A fast stand-in for a language model with a short context."""
