"""The second task: a report in chapters, researched from a folder of documents."""

__all__ = ["documents", "outputs", "printing", "task"]
