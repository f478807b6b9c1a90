"""Opening the project's Dagster instance in this process."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from dagster_postgres.utils import DagsterPostgresException
from sqlalchemy.exc import DBAPIError, OperationalError

from dataq_platform.defs.internals import checked, keep_connections
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.operations.dagster_home import dagster_environment, instance_lock
from dataq_platform.project import Project


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    os.environ.update(dagster_environment(project))
    logging.getLogger().addFilter(_not_a_retry)
    try:
        with instance_lock(project):
            try:
                instance = checked(dg.DagsterInstance.get())
            except dg.DagsterError as error:
                raise InputError(f"Dagster's instance cannot be opened: {error}") from None
            keep_connections(instance)
        with instance:
            yield instance
    except (DBAPIError, DagsterPostgresException) as error:
        if isinstance(error, DBAPIError) and not (
            isinstance(error, OperationalError) or error.connection_invalidated
        ):
            raise
        cause = getattr(error, "orig", None) or getattr(error.__cause__, "orig", error)
        raise UnavailableError(
            f"Dagster's database is not available: {' '.join(str(cause).split())}"
        ) from None
    finally:
        logging.getLogger().removeFilter(_not_a_retry)


def _not_a_retry(record: logging.LogRecord) -> bool:
    """Dagster logs four lines for each try at Postgres, which would bury the error that follows."""
    return not str(record.msg).startswith("Retrying failed database connection")
