"""Bringing DataQ's schema up to date. Migrations are numbered, forward-only and never edited once released."""

from pathlib import Path
from typing import Any

import psycopg

from dataq_platform.errors import UnavailableError

_FOLDER = Path(__file__).with_name("migrations")
MIGRATION_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended('dataq:migrate', 0))"


def migrate(db: psycopg.Connection[Any], parameters: dict[str, Any]) -> None:
    stored = _stored_version(db)
    refuse_newer(stored, f'The database "{db.info.dbname}"')
    if stored < _newest():
        _upgrade(db, parameters)


def refuse_newer(version: str, what: str) -> None:
    if version > _newest():
        from importlib.metadata import version as release

        raise UnavailableError(
            f"{what} was written by a newer DataQ: its schema is version {version}, and this DataQ "
            f"({release('dataq-platform')}) knows up to {_newest()}. Upgrade dataq-platform."
        )


def _newest() -> str:
    return max(file.name[:4] for file in _FOLDER.glob("versions/[0-9]*.py"))


def _stored_version(db: psycopg.Connection[Any]) -> str:
    if db.execute("SELECT 1 WHERE to_regclass('dataq.alembic_version') IS NULL").fetchone():
        return ""
    return max((row[0] for row in db.execute("SELECT version_num FROM dataq.alembic_version")), default="")


def _upgrade(db: psycopg.Connection[Any], parameters: dict[str, Any]) -> None:
    # Imported late: they take half a second, and a database is seldom behind.
    import sqlalchemy
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(**parameters), poolclass=sqlalchemy.NullPool
    )
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql(MIGRATION_LOCK)
            # A newer DataQ may have held the lock before us.
            refuse_newer(_stored_version(db), f'The database "{db.info.dbname}"')
            if connection.exec_driver_sql("SELECT to_regnamespace('dataq')").scalar() is None:
                connection.exec_driver_sql("CREATE SCHEMA dataq")
            connection.exec_driver_sql("SET LOCAL search_path = dataq")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except sqlalchemy.exc.DBAPIError as error:
        raise UnavailableError(f"DataQ's tables could not be set up in Postgres: {error.orig}") from None
