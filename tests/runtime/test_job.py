import threading

import pytest

from tugmap.runtime.job import Pool


def test_a_waiting_caller_helps_with_the_work_that_it_waits_for():
    pool, caller = Pool(2), threading.current_thread()
    both_began, both_inside = threading.Barrier(2, timeout=30), threading.Barrier(2, timeout=30)

    def outer(_):
        both_began.wait()
        if threading.current_thread() is not caller:  # the only helper, so its items can meet only through the caller
            return sorted(pool.map(lambda _: both_inside.wait(), range(2)))
        return []

    assert sorted(pool.map(outer, range(2))) == [[], [0, 1]]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_results_keep_their_order_and_errors_come_out(threads):
    pool = Pool(threads)
    table = pool.map(lambda row: pool.map(lambda column: row * column, range(20)), range(20))
    assert table == [[row * column for column in range(20)] for row in range(20)]
    with pytest.raises(ZeroDivisionError):
        pool.map(lambda row: pool.map(lambda column: 1 / (row - column), range(5)), range(5))
