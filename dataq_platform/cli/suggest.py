"""`dataq suggest`."""

import sys

from dataq_platform.cli.check import DataPath
from dataq_platform.cli.output import Json, note, print_json, working
from dataq_platform.cli.profile import NullValues, Read


def suggest(path: DataPath, null_values: NullValues = None, read: Read = None, json: Json = False) -> None:
    """Print a checks file that passes on a file and leaves room for the next one.

    Files in the same folder are searched for the keys that it refers to.

    Example: dataq suggest orders.csv > checks.yaml
    """
    from dataq_platform.actions.check_file import open_files, read_options
    from dataq_platform.checks.suggest import suite

    with working(f"Reading {path}"), open_files(path, null_values or (), read_options(read or ())) as subject:
        text = suite.suggest(subject)
    for line in subject.table.notes:
        note(line)
    if json:
        import yaml

        print_json(yaml.load(text, yaml.BaseLoader))
    else:
        sys.stdout.buffer.write(text.encode())
