"""A real Dagster instance in this process, and the sensor's tick on it."""

import pytest

from dataq_platform import build_definitions
from dataq_platform.defs.graph import DagsterGraph
from dataq_platform.defs.instance import open_instance
from dataq_platform.defs.sync.catch_up import catch_up
from dataq_platform.defs.sync.events import EventStream
from dataq_platform.response.deliver import alert
from dataq_platform.times import now


@pytest.fixture
def project(make_project, receiver):
    return make_project(f'channels: {{hook: {{type: webhook, url: "{receiver.url}"}}}}')


@pytest.fixture(params=["postgres", "sqlite"])
def instance(request, project, tmp_path):
    if request.param == "sqlite":
        project.environment["DAGSTER_HOME"] = str(tmp_path)
    with open_instance(project) as opened:
        yield opened


@pytest.fixture
def tick(project, instance):
    graph = DagsterGraph(project, build_definitions().get_repository_def())

    def once():
        catch_up(EventStream(instance, project.database, now()), graph)
        alert(project)

    return once
