"""Finding an asset by what a person typed."""

import pytest

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.lookup import find, load_asset
from dataq_platform.catalog.registry import register
from dataq_platform.errors import InputError
from dataq_platform_tests.support import asset


def test_many_loose_matches_hide_no_close_one(project):
    names = [*(f"raw.shop{n}_orders" for n in range(600)), "raw.orders"]
    with project.database.write() as db:
        register(db, [Description(asset(name)) for name in names])
        assert load_asset(db, find(db, "orders").id).name == "raw.orders"
        with pytest.raises(InputError, match="matches at least 500 assets"):
            find(db, "_orders")
