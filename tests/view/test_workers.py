import threading

import pytest

from tugmap.view.workers import BackgroundWorker


@pytest.fixture
def errors():
    return []


@pytest.fixture
def worker(errors):
    worker = BackgroundWorker("test", errors.append, 1)
    yield worker
    worker.stop()


def test_tasks_run_in_turn_and_one_that_fails_holds_up_no_other(worker, errors):
    done = []
    for task in (lambda _job: done.append(1), lambda _job: 1 / 0, lambda _job: done.append(2)):
        worker.submit(task)
    worker.wait()
    assert (done, [type(error) for error in errors], worker.busy) == ([1, 2], [ZeroDivisionError], False)


def test_a_replacing_task_cancels_the_one_under_way_and_skips_those_waiting(worker, errors, until):
    started, done = threading.Event(), []

    def endless(job):
        started.set()
        until(lambda: job.cancelled)
        job.check()

    worker.submit(endless)
    worker.submit(lambda _job: done.append("skipped"))
    started.wait()
    worker.submit(lambda _job: done.append("last"), replace=True)
    worker.wait()
    assert (done, errors) == (["last"], [])


def test_a_task_does_not_wait_for_itself(worker):
    done = []
    worker.submit(lambda _job: done.append(worker.wait()))
    worker.wait()
    assert done == [None]


def test_ticks_repeat_until_done_and_then_the_thread_ends(errors, until):
    delays = [0.0, 0.0, None]
    BackgroundWorker("ticking", errors.append, 1, lambda _job: delays.pop(0)).wait()
    until(lambda: "tugmap ticking" not in {thread.name for thread in threading.enumerate()})
    assert (delays, errors) == ([], [])
