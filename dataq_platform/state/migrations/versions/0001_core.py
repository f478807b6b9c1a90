"""Assets, results, incidents and alerts."""

from alembic import op

revision = "0001"
down_revision = None

SQL = """
SELECT 1;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
