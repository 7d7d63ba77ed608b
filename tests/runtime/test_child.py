import threading

import numpy as np

from tugmap.runtime import child
from tugmap.runtime.job import Job


def test_a_new_child_can_load_numpy():
    """On Windows that hangs while a thread reads standard input."""
    child.dismiss()
    job = Job(1)
    giving_up = threading.Timer(300, setattr, (job, "cancelled", True))
    giving_up.start()
    try:
        assert child.in_child("Measuring", job, np.linalg.norm, [3.0, 4.0]) == 5
    finally:
        giving_up.cancel()
