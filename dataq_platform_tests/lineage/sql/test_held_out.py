"""The held-out cases keep their first labels, so those known to differ from the rules are listed here."""

from pathlib import Path

import pytest

from .test_cases import observed, read_cases

# By line: exports labelled with column edges, and UNPIVOT name columns labelled with none.
DISPUTED = {f"first:{line}" for line in (19, 38, 62, 96, 131, 66, 127)}
CASES = list(read_cases(Path(__file__).with_name("held_out") / "first.txt"))


@pytest.mark.parametrize(("call", "expected"), CASES)
def test_held_out(call, expected, request):
    found = observed(call)
    assert (found["tables"], found["error"]) == (expected["tables"], None)
    assert (found["columns"] != expected["columns"]) == (request.node.callspec.id in DISPUTED)
