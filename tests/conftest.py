import pytest
from hypothesis import HealthCheck, settings

import voxelcollide  # noqa: F401 - in a checkout this builds the kernels, once for all workers
from tests.support.compiled.kernel_mode import INTERPRETED

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=15 if INTERPRETED else 150,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if INTERPRETED and item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.skip(reason="too heavy for plain Python"))
