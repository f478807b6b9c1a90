"""Running suites outside Dagster's checks: one over many tables, and a dry run."""

from collections.abc import Sequence
from fnmatch import fnmatch

from dataq_platform.config.suites import Suite
from dataq_platform.core.record import record_now
from dataq_platform.core.retire import retire_missing
from dataq_platform.core.suites import run_suite, suite_asset
from dataq_platform.core.table_sets import Expanded, expand
from dataq_platform.errors import InputError, did_you_mean
from dataq_platform.project import Project
from dataq_platform.response.evidence.failing_rows import keep_evidence
from dataq_platform.results.result import Result


def check_tables(project: Project, suite: Suite, run_id: str) -> int:
    """Run and record a suite with `tables`, and return how many that was. Raises for a fault of the suite itself."""
    suites, problems = expand(project, suite)
    results = []
    for each in suites:
        results += (own := run_suite(project, each, run_id=run_id))
        if any(result.status.is_failure for result in own):
            keep_evidence(project, each, own)
    record_now(project, results)
    if not problems:
        with project.database.write() as db:
            defined = {(suite_asset(project, each), check.name) for each in suites for check in each.checks}
            retire_missing(db, [suite.name], defined, before=min(result.at for result in results))
    if problems:
        raise InputError(" ".join(problems))
    return len(suites)


def try_suites(project: Project, names: Sequence[str]) -> tuple[list[Result], list[str]]:
    """Run the suites with these names or tables, or all, without changing anything. A name may be a pattern."""
    suites = [suite for suite in project.config.suites if suite.checks]
    chosen = {} if names else {suite.name: suite for suite in suites}
    for name in names:
        spelled = [each.casefold() for each in (name, name.replace("/", "."), f"main.{name}")]
        matching = [
            s
            for s in suites
            if any(fnmatch(own.casefold(), n) for own in (s.name, s.location) for n in spelled)
        ]
        if not matching:
            hint = did_you_mean(name, [suite.name for suite in suites])
            raise InputError(f'No suite has the name or table "{name}".{hint}')
        chosen |= {suite.name: suite for suite in matching}
    results, problems = [], []
    for suite in chosen.values():
        expanded = expand(project, suite) if suite.tables else Expanded([suite], [])
        results += [
            r for each in expanded.suites for r in run_suite(project, each, run_id="dry-run", learns=False)
        ]
        problems += expanded.problems
    return results, problems
