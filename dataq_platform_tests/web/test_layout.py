from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from dataq_platform.web.charts import chart
from dataq_platform.web.layout import HEIGHT, WIDTH, lay_out

NODES = st.integers(0, 11)


@settings(max_examples=100)
@given(
    st.lists(st.integers(-2, 2), min_size=12, max_size=12), st.sets(st.tuples(NODES, NODES)), st.booleans()
)
def test_boxes_never_overlap_and_without_cycles_every_edge_runs_rightward(hints, pairs, cyclic):
    edges = sorted((a, b) for a, b in pairs if a < b or (cyclic and a != b))
    found = lay_out(dict(enumerate(hints)), edges)
    for (ax, ay), (bx, by) in combinations(found.boxes.values(), 2):
        assert abs(ax - bx) > WIDTH or abs(ay - by) > HEIGHT
    assert all(
        0 <= x <= found.width - WIDTH and 0 <= y <= found.height - HEIGHT for x, y in found.boxes.values()
    )
    assert list(found.paths) == edges
    assert cyclic or all(found.boxes[a][0] < found.boxes[b][0] for a, b in edges)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_a_chart_holds_any_values_and_its_threshold(values):
    point = {"at": "2025-03-01T00:00:00Z", "partition": None, "status": "pass", "expected": 3}
    drawn = chart([point | {"value": value, "metric": value} for value in values], {"fail": 5})
    assert all(0 <= each.y <= drawn.height for each in (*drawn.dots, *drawn.limits, *drawn.ticks))
