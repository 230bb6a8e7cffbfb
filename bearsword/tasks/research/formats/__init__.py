"""The text of PDF, Word and HTML files, in parts that a reader can find again."""

__all__ = ["decoding", "parts", "pdf", "reading", "word", "word_styles"]
