"""The schema in which DuckLake keeps the lake's catalog."""

from alembic import op

revision = "0002"
down_revision = "0001"

SQL = """
CREATE SCHEMA IF NOT EXISTS dataq_lake;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
