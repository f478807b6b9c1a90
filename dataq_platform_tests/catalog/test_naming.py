import json

import pytest

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import from_uri, match_key, stored_form
from dataq_platform.catalog.registry import register


@pytest.fixture
def naming(shared):
    return json.loads((shared / "corpus/naming.json").read_text())


def asset(spelling):
    return AssetId(spelling["namespace"], spelling["name"])


def test_spellings_join_by_rule_exactly_where_the_corpus_says(naming):
    for case in naming["aliases"]:
        keys = {match_key(asset(spelling)) for spelling in case["spellings"]}
        assert (len(keys) == 1) == (case["join"] == "by-rule"), case["about"]


def test_producers_names_are_stored_as_they_arrive(naming):
    for case in naming["cases"]:
        assert stored_form(asset(case)) == asset(case)
        if case["type"] == "uri":
            assert from_uri(case["inputs"]["uri"]) == asset(case)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("s3://b#Orders", "s3://b#orders", False),
        ("file#/Orders", "file#/orders", False),
        ("bigquery#p.d.Orders", "bigquery#p.d.orders", False),
        ("postgres://h:5432#d.s.t", "postgres://h:5433#d.s.t", False),
        ("snowflake://acme-dev#D.S.T", "snowflake://acme-qa#D.S.T", False),
        ("s3://b/sales#orders", "s3a://b#/sales/orders/", True),
        ('postgresql://H#"d"."s"."t"', "postgres://h:5432#D.S.T", True),
        ("snowflake://xy12345#d.s.t", "snowflake://XY12345.us-west-1.aws#D.S.T", True),
    ],
)
def test_what_a_rule_joins(first, second, same):
    assert (match_key(AssetId(*first.split("#"))) == match_key(AssetId(*second.split("#")))) == same


def test_names_that_an_engine_lists_side_by_side_are_parted_again(project):
    lower, quoted, typed = (AssetId("postgres://h:5432", name) for name in ("orders", "Orders", "ORDERS"))
    with project.database.write() as db:
        assert len({s.group_id for s in register(db, map(Description, (quoted, lower, typed))).values()}) == 1
        stored = register(
            db, [Description(lower, exact=True), Description(quoted, exact=True), Description(typed)]
        )
        assert stored[typed].group_id == stored[lower].group_id != stored[quoted].group_id
        assert db.execute("SELECT count(*) FROM asset_group").fetchone() == (2,)
