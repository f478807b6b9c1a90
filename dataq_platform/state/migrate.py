"""Bringing DataQ's schema up to date. Migrations are numbered, forward-only and never edited once released."""

from pathlib import Path
from typing import Any

import psycopg

from dataq_platform.errors import UnavailableError

_FOLDER = Path(__file__).with_name("migrations")


def migrate(db: psycopg.Connection[Any], parameters: dict[str, Any]) -> None:
    newest = max(file.name[:4] for file in _FOLDER.glob("versions/[0-9]*.py"))
    stored = _stored_version(db)
    if stored > newest:
        raise UnavailableError(
            f"This database was written by a newer DataQ: its schema is version {stored}, and this DataQ "
            f"knows up to {newest}. Upgrade dataq-platform."
        )
    if stored < newest:
        _upgrade(parameters)


def _stored_version(db: psycopg.Connection[Any]) -> str:
    if db.execute("SELECT 1 WHERE to_regclass('dataq.alembic_version') IS NULL").fetchone():
        return ""
    return max((row[0] for row in db.execute("SELECT version_num FROM dataq.alembic_version")), default="")


def _upgrade(parameters: dict[str, Any]) -> None:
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
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtextextended('dataq:migrate', 0))")
            if connection.exec_driver_sql("SELECT to_regnamespace('dataq')").scalar() is None:
                connection.exec_driver_sql("CREATE SCHEMA dataq")
            connection.exec_driver_sql("SET LOCAL search_path = dataq")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except sqlalchemy.exc.DBAPIError as error:
        raise UnavailableError(f"DataQ's tables could not be set up in Postgres: {error.orig}") from None
