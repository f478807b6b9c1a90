"""Answers all of a suite's measures together.

Each step answers what it can do well and leaves the rest. The last is one plain scan, which answers anything,
so a shortcut that does not apply, or that fails, costs only time.
"""

from collections.abc import Iterable

from dataq_platform.checks.measures import Measure
from dataq_platform.checks.planner import columnar, incremental, keys, scan
from dataq_platform.checks.planner.job import Answers, Job
from dataq_platform.checks.subject import Subject


def answer(subject: Subject, measures: Iterable[Measure], seconds: float) -> Answers:
    """Return each measure's value by its key, or the error that prevented it."""
    job = Job(subject, seconds)
    asked = {measure.key: measure for measure in measures}
    if not asked or not subject.dialect.runs_in_process or not job.is_large:
        return scan.answer(job, list(asked.values()))
    simpler = {key: keys.simplified(job, measure) for key, measure in asked.items()}
    pending = {measure.key: measure for measure in simpler.values()}
    answers = incremental.answer(job, list(pending.values()), _read)
    answers |= _read(job, [measure for key, measure in pending.items() if key not in answers])
    return {key: answers[measure.key] for key, measure in simpler.items()}


def _read(job: Job, measures: list[Measure]) -> Answers:
    answers: Answers = {}
    for step in (columnar.answer, keys.answer, scan.answer) if measures and job.is_large else (scan.answer,):
        answers |= step(job, [measure for measure in measures if measure.key not in answers])
    return answers
