"""The share of the held-out SQL cases whose tables, and whose column edges, are exact."""

import runpy
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "dataq_platform_tests/lineage/sql"


def main() -> None:
    runner = runpy.run_path(str(TESTS / "test_cases.py"))
    cases = [case.values for case in runner["read_cases"](TESTS / "held_out/second.txt")]
    for part in ("tables", "columns"):
        exact = sum(runner["observed"](call)[part] == expected[part] for call, expected in cases)
        print(f"{part}: {exact} of {len(cases)} exact")


if __name__ == "__main__":
    main()
