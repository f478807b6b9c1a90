from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import write


def test_sql_prints_rows(project, dataq):
    data = "SELECT range AS id, TIMESTAMPTZ '2024-01-01 01:00:00+01' AS at, 'NaN'::DOUBLE AS x FROM range(3)"
    write(project.lake, TableName("curated", "orders"), data, run_id="r")
    assert dataq("sql", "SELECT *, id FROM curated.orders ORDER BY id DESC LIMIT 1;", "--json").json == [
        {"id": 2, "at": "2024-01-01T00:00:00Z", "x": "NaN", "id_1": 2}
    ]
    assert "first 2 rows" in dataq("sql", "FROM curated.orders", "--limit", 2).stderr
    assert "orders" in dataq("sql", "FROM curated.ordrs", status=2).stderr


def test_sql_stops_at_its_time_limit(project, dataq):
    endless = "SELECT sum(hash(range)) FROM range(1000000000000)"
    assert "time limit of 0.2 s" in dataq("sql", endless, "--timeout", "0.2", status=3).stderr
