"""Which of an asset's values may be shown, by the suites in dataq.yaml."""

from dataq_platform.catalog.identity import AssetId
from dataq_platform.core.suites import suites_on
from dataq_platform.core.table_sets import covers
from dataq_platform.incidents.evidence.privacy import Privacy
from dataq_platform.project import Project


def privacy_of(project: Project, asset: AssetId) -> Privacy:
    covering = (suite for suite in project.config.pattern_suites if covers(project, suite, asset))
    return Privacy.of([*suites_on(project, asset), *covering])
