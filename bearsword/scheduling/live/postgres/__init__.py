"""A Scheduler in PostgreSQL, for workers on many hosts. It needs the `postgres` extra.

Each worker decides from its own copy of the learner, and appends its calls as events. One worker at a time, chosen by a
lock, repeats the events on the published learner and publishes the result. A decision locks only its conversation.
"""

__all__ = ["learners", "store", "tables"]
