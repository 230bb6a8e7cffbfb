"""The versions of our tables in a database, and bringing them up to date."""

from collections.abc import Callable
from dataclasses import dataclass

from bearsword.support.errors import UserError
from bearsword.support.postgres.database import Database
from bearsword.support.postgres.session import Session

QUEUE = "WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false)"
"""For a table whose rows are soon deleted. Truncating it would lock every worker out for a moment."""

_PATIENCE = 600.0
_EXISTS = "SELECT to_regnamespace(quote_ident(?1)) IS NOT NULL, to_regclass(quote_ident(?1) || '.formats') IS NOT NULL"


@dataclass(frozen=True)
class Tables:
    """One set of tables. The table `formats` has a row with the version of each set."""

    name: str
    migrations: tuple[Callable[[Session], None], ...]
    """Each makes the next version out of the one before, starting from nothing."""

    def version_in(self, database: Database) -> int:
        """0 where there are none. A later version than ours is refused."""
        with database.transaction(atomic=False) as session:
            is_ours = session.run(_EXISTS, (database.address.schema,)).fetchone()[1]
            row = is_ours and session.run("SELECT version FROM formats WHERE name = ?", (self.name,)).fetchone()
        if (version := int(row[0] if row else 0)) > len(self.migrations):
            raise UserError(
                f"{database.address} has format {version} of the {self.name}'s tables."
                f" This version reads up to format {len(self.migrations)}."
            )
        return version

    def upgrade(self, database: Database) -> None:
        """All or nothing. Several workers may try at once, and one of them does it."""
        if self.version_in(database) == len(self.migrations):
            return
        schema = database.address.schema
        with database.transaction(durable=True, patience=_PATIENCE) as session:
            session.run("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", (f"bearsword {schema}",))
            # Not with IF NOT EXISTS, which needs the right to create one even where it does.
            if not session.run("SELECT 1 FROM pg_namespace WHERE nspname = ?", (schema,)).fetchone():
                session.run(f'CREATE SCHEMA "{schema}"')
            session.run("CREATE TABLE IF NOT EXISTS formats (name text PRIMARY KEY, version bigint NOT NULL)")
            session.run("INSERT INTO formats VALUES (?, 0) ON CONFLICT DO NOTHING", (self.name,))
            for migrate in self.migrations[self.version_in(database) :]:
                migrate(session)
            session.run("UPDATE formats SET version = ? WHERE name = ?", (len(self.migrations), self.name))
