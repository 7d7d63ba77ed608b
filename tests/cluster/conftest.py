import dask
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback, as the current client of one test module."""
    with (
        dask.config.set({"distributed.worker.memory.pause": False}),  # one that runs short must die, not hang a test
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="500MB",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health routes, which have no off switch
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def no_cluster():
    with dask.config.set(scheduler="synchronous"):
        yield
