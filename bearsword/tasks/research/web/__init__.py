"""Pages from the web, which are gathered before the model sees anything of the user's."""

__all__ = ["gathering", "pages"]
