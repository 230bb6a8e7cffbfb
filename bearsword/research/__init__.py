"""The second task: a report in chapters, researched from a folder of documents."""
