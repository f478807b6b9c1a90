"""The whole suggested checks file."""

from dataclasses import replace

from dataq_platform.checks.evaluate import evaluate
from dataq_platform.checks.finding import counted
from dataq_platform.checks.profile import profile
from dataq_platform.checks.subject import Subject
from dataq_platform.checks.suggest.columns import MOST_CATEGORIES, for_column
from dataq_platform.checks.suggest.keys import keys, references
from dataq_platform.checks.suggest.means import means
from dataq_platform.checks.suggest.proposal import Proposal, as_yaml
from dataq_platform.config.checks import check_from_json
from dataq_platform.errors import InputError
from dataq_platform.results.status import Status

_GUESSES = ("references", "length")
"""Where these do not hold, the guess was wrong rather than the data."""


def suggest(subject: Subject) -> str:
    """Return YAML whose every check has just passed on the subject."""
    seen = profile(subject, common=MOST_CATEGORIES)
    if not seen.rows:
        raise InputError(f"{subject.name} has no rows to learn from.")
    proposals = [
        Proposal({"kind": "row_count", "min": 1}),
        *keys(subject, seen),
        *(proposal for column in seen.columns for proposal in for_column(column, seen.rows)),
        *means(subject, seen),
        *references(subject, seen),
    ]
    checks = [check_from_json(proposal.check) for proposal in proposals]
    kept: dict[str, Proposal] = {}
    for proposal, result in zip(proposals, evaluate(subject, checks, suite="suggest"), strict=True):
        if result.status is Status.PASS:
            kept.setdefault(result.check, proposal)
        elif result.kind not in _GUESSES:
            kept[result.check] = replace(proposal, reason=f"Left out: {result.message}", holds=False)
    read = subject.target.read
    settings = {
        "null_values": subject.target.null_values,
        "read": read and read.model_dump(exclude_defaults=True),
    }
    return as_yaml(
        f"Checks suggested from {counted(seen.rows, 'row')} of {subject.name}.", settings, [*kept.values()]
    )
