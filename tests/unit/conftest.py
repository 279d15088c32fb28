import pytest
from hypothesis import settings

from gpuherd.drift.store import Store
from tests.unit.nights import night
from tests.unit.sites import cluster

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "state")


@pytest.fixture
def nodes(store):
    """Four servers, whose baselines are in the store."""
    observations = cluster(4)
    assert night(store, observations, accept=True).drift.accepted == list(observations)
    return observations
