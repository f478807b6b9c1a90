import uuid

import pytest
import yaml

from dataq_platform_tests.connections.remote.conftest import adls, s3  # noqa: F401
from dataq_platform_tests.pipelines import pipeline  # noqa: F401


@pytest.fixture(params=["folder", "s3", "adls"])
def storage(request):
    """The lines of dataq.yaml that put the lake on each backend."""
    if request.param == "folder":
        return ""
    store = request.getfixturevalue(request.param)
    lake = {"storage": f"{store.url}/{uuid.uuid4().hex}", "connection": "store"}
    return yaml.safe_dump({"lake": lake, "connections": {"store": store.config}})
