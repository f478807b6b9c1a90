"""Finding an asset or a suite among many."""

from dataclasses import astuple

import pytest

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.lookup import find, load_asset
from dataq_platform.catalog.registry import register
from dataq_platform.errors import InputError
from dataq_platform.response.views.suites import Selection, known_suites, list_suites
from dataq_platform_tests.support import add, asset, result


def test_many_loose_matches_hide_no_close_one(project):
    names = [*(f"raw.shop{n}_orders" for n in range(600)), "raw.orders"]
    with project.database.write() as db:
        register(db, [Description(asset(name)) for name in names])
        assert load_asset(db, find(db, "orders").id).name == "raw.orders"
        with pytest.raises(InputError, match="matches at least 500 assets"):
            find(db, "_orders")


def test_suites_are_paged_by_name_whatever_their_size(make_project):
    project = make_project("suites: [{name: Configured}, {name: s1}]")
    recorded = [*(f"s{n}" for n in range(150)), "Z", "é", *["large"] * 250]
    add(project, *(result("pass", suite=suite, check=f"c{n}") for n, suite in enumerate(recorded)))
    names, cursor = [], None
    with project.database.connection() as db:
        while cursor or not names:
            items, cursor = astuple(
                list_suites(db, project.config, None, Selection(), cursor=cursor, limit=60)
            )
            names += [item["name"] for item in items]
        assert known_suites(db, project.config, ["Z", "Configured", "gone"]) == ["Configured", "Z"]
    assert names == sorted({"Configured", *recorded})
