"""The command line, the web app and the Dagster definitions open no transaction and hold no SQL."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "dataq_platform"
FORBIDDEN = re.compile(
    r"database\.(write|commit|\w*lock\w*)\(|\b(scalar|select_incidents)\("
    r"|(?<!storage)\.(transaction|execute|executemany|cursor)\("  # `storage` is Dagster's own, in defs/internals.py.
    r"|\b(INSERT INTO|DELETE FROM|UPDATE \w+ SET) "
)


@pytest.mark.parametrize("face", ["cli", "web", "defs"])
def test_a_face_leaves_postgres_to_the_packages_below(face):
    files = sorted((PACKAGE / face).rglob("*.py"))
    assert files
    offending = [
        f"{file.relative_to(PACKAGE)}:{number}: {line.strip()}"
        for file in files
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if FORBIDDEN.search(line)
    ]
    assert offending == []
