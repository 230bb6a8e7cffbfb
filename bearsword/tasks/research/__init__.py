"""The second task: a report in chapters, researched from a folder of documents."""

__all__ = ["documents", "library", "outputs", "printing", "progress", "released", "roles", "task", "web", "writing"]
