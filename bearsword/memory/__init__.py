"""The note store, its searches, and the tools through which a model uses them."""
