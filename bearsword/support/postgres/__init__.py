"""PostgreSQL databases of our own: their addresses, connections, transactions and versions.

Only `address` may be imported without the `postgres` extra.
"""

__all__ = ["address", "connection", "copying", "database", "schema", "session"]
