"""The web app and API. Run `python benchmarks/web/run.py [pages] [receiver]`."""

import os
import sys

import pages
import receiver
from site_under_test import postgres

if __name__ == "__main__":
    with postgres() as (server, folder):
        for name in sys.argv[1:] or ("receiver", "pages"):
            {"pages": pages, "receiver": receiver}[name].compare(
                os.environ.get("POSTGRES_URL", server), folder
            )
