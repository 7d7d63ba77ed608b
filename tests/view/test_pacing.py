"""Flow control and pacing, on a clock that the tests move."""

import math
from types import SimpleNamespace

import pytest

from tugmap.view import pacing
from tugmap.view.pacing import FlowControl, Pacer


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def kernel(in_cell, interactive=True, hears=False):
    return SimpleNamespace(
        hears_during_cells=hears,
        in_cell=in_cell,
        busy=in_cell,
        interactive=interactive,
        idle_since=100.0,
        arrival_seconds=3.0,
    )


def fake_run(steps=750, n=1000):
    status = SimpleNamespace(iteration=0, steps=steps, phase="refining", running=True, commands=0, merging=False)
    return SimpleNamespace(
        method=SimpleNamespace(iterative=True), dataset=SimpleNamespace(n=n), status=status, pace=None, clock=100.0
    )


def play(runs, clock, costs):
    """Step the runs as their threads would. Returns when each ended, and how far apart they came."""
    apart = 0.0
    while going := [run for run in runs if run.status.running]:
        run = min(going, key=lambda run: run.clock)
        clock.now = run.clock
        run.status.iteration += 1
        run.status.running = run.status.iteration < run.status.steps
        run.clock += max(0, run.pace(run.status) or 0) + costs[runs.index(run)]
        shares = [run.status.iteration / run.status.steps for run in runs]
        apart = max(apart, max(shares) - min(shares))
    return [run.clock - 100 for run in runs], apart


@pytest.mark.parametrize(("speed", "least", "most"), [(1, 4, 8), (4, 1, 2), (math.inf, 0, 0.1)])
@pytest.mark.parametrize("n", [1000, 70_000])
def test_a_fast_run_is_stretched(clock, speed, least, most, n):
    runs = [fake_run(n=n)]
    Pacer(runs, FlowControl(kernel(in_cell=True))).speed = speed
    assert least <= play(runs, clock, [1e-4])[0][0] <= most


def test_the_answer_to_a_dial_is_no_blink_and_the_move_after_it_is_even(clock):
    [run] = runs = [fake_run(steps=900)]
    Pacer(runs, FlowControl(kernel(in_cell=True)))
    waits = []
    for step in range(1, 901):
        run.status.iteration, run.status.commands, run.status.merging = step, int(step > 750), step > 840
        waits.append(run.pace(run.status) or 0)
        clock.now += waits[-1]
    assert 0.5 < sum(waits[750:770]) < 1  # most of the answer
    assert waits[840:] == pytest.approx([waits[-1]] * 60)
    assert 2 < sum(waits[750:]) < 4


@pytest.mark.parametrize("in_cell", [False, True])
def test_frames_do_not_queue_on_a_slow_line(clock, in_cell):
    """70,000 points at 10 Mbit/s and 100 ms."""
    flow, size, free, confirmations, lags = FlowControl(kernel(in_cell, hears=True)), 280_000, 0.0, [], []
    flow.join("a")
    for serial in range(900):
        clock.now += 1 / 30
        while confirmations and confirmations[0][0] <= clock.now:
            flow.confirm(confirmations.pop(0)[1])
        if flow.ready:
            free = max(free, clock.now) + size * 8 / 10e6
            lags.append(free + 0.05 - clock.now)
            if flow.sent(serial, size):
                confirmations.append((free + 0.1, serial))
    assert max(lags) < 0.55
    assert len(lags) > 4 * 30


def test_a_slow_run_is_not_slowed_further(clock):
    runs = [fake_run()]
    Pacer(runs, FlowControl(kernel(in_cell=True)))
    assert play(runs, clock, [0.1])[0][0] == pytest.approx(75, rel=0.01)


def test_nobody_waits_for_a_batch_runner(clock):
    runs = [fake_run()]
    Pacer(runs, FlowControl(kernel(in_cell=True, interactive=False)))
    assert play(runs, clock, [1e-4])[0][0] < 0.1


def test_runs_of_different_cost_and_length_keep_together(clock):
    runs = [fake_run(750), fake_run(200), fake_run(750)]
    Pacer(runs, FlowControl(kernel(in_cell=True)))
    assert play(runs, clock, [1e-4, 1e-4, 0.03])[1] < 0.06


def test_a_silent_tab_is_sent_a_bounded_amount(clock):
    closed_tab, size, sent = FlowControl(kernel(in_cell=True)), 280_000, []
    while clock.now < 100 + 3600:
        assert closed_tab.ready
        closed_tab.sent(len(sent), size)
        sent.append(clock.now - 100)
        clock.now += max(1 / 30, closed_tab.rest_after(size))
    assert sum(time < 5 for time in sent) > 5 * 15
    assert len(sent) * size < 450e6


def test_a_browser_that_never_comes_or_stops_drawing_stops_the_pacing(clock):
    viewers = FlowControl(kernel(in_cell=False))
    assert viewers.connecting
    clock.now += 10
    assert not viewers.watching
    viewers.join("a")
    assert viewers.watching
    assert viewers.sent(1, 2_000_000)
    clock.now += 10
    assert not viewers.watching
    viewers.confirm(1)
    assert viewers.watching
