"""A results folder as one web page and its figures."""
