"""What the charts hold, read from their HoloViews objects."""

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

import tugmap as tm

X, LABELS = tm.datasets.ten_clusters(200)
Y = X[:, :2]


def elements(chart, kind):
    return chart.holoviews.traverse(lambda element: element, [lambda element: type(element) is kind])


def columns(element):
    return element.dimension_values(0), element.dimension_values(1)


def test_a_small_shepard_diagram_has_a_dot_for_each_pair():
    [dots] = elements(tm.plots.shepard(1000 * X[:50], Y[:50]), hv.Points)
    np.testing.assert_allclose(columns(dots), [pdist(1000 * X[:50]), pdist(Y[:50])], rtol=1e-5)


def test_a_large_one_is_a_density_of_all_pairs_and_a_perfect_map_lies_on_the_line():
    chart = tm.plots.shepard(Y, {"perfect": 3 * Y, "other": X[:, 2:4]})
    perfect, other = (image.dimension_values(2, flat=False) for image in elements(chart, hv.Image))
    assert np.nansum(perfect) == np.nansum(other) == 200 * 199 / 2
    assert np.nansum(perfect.diagonal()) > 0.999 * np.nansum(perfect)
    across, up = columns(elements(chart, hv.Curve)[0])
    assert up[1] / across[1] == pytest.approx(3)


def test_distances_concentrate_with_dimensions():
    random = np.random.default_rng(0)
    chart = tm.plots.distances({d: random.normal(size=(300, d)) for d in (2, 100)}, relative=True)
    wide, narrow = (np.ptp(x[y > 0.5]) for x, y in map(columns, elements(chart, hv.Curve)))
    assert narrow < 0.25 < 1 < wide


def test_a_curve_over_the_histogram_gets_distances_in_the_users_units():
    histogram, curve = map(columns, elements(tm.plots.distances(1000 * X, curve=lambda d: np.exp(-d / 5000)), hv.Curve))
    assert np.average(histogram[0], weights=histogram[1]) == pytest.approx(pdist(1000 * X).mean(), rel=0.01)
    np.testing.assert_allclose(curve[1], np.exp(-curve[0] / 5000))


@pytest.mark.parametrize("relative", [False, True])
def test_fdp_mds_shows_its_stiffness_which_at_full_reach_halves_at_the_mean_distance(relative):
    run = tm.Run(1000 * X, method="fdp-mds", reach=1)
    distance, stiffness = columns(elements(tm.plots.distances(run, relative=relative), hv.Curve)[1])
    halved = np.interp(0.5, stiffness[::-1], distance[::-1])
    assert halved == pytest.approx(1 if relative else pdist(1000 * X).mean(), rel=0.02)


def test_rnx_draws_the_curve_and_a_band_only_when_sampled():
    chart = tm.plots.rnx(X, {"first two": Y})
    k, values = columns(elements(chart, hv.Curve)[0])
    np.testing.assert_allclose(values, tm.metrics.rnx_curve(X, Y).values[k - 1])
    assert not elements(chart, hv.Spread)
    assert elements(tm.plots.rnx(X, Y, sample=100), hv.Spread)


def test_kernels():
    (d, sne), (_, tsne), (_, umap) = map(columns, elements(tm.plots.kernels([np.inf, 1], min_dist=0.1), hv.Curve))
    np.testing.assert_allclose([sne, tsne], [np.exp(-(d**2)), 1 / (1 + d**2)])
    np.testing.assert_allclose(umap, 1 / (1 + 1.577 * d**1.79), atol=0.002)


@pytest.mark.parametrize(("name", "levels"), [("exaggeration", [1, 12]), ("metric", ["euclidean", "cosine"])])
def test_a_sweep_plots_the_scores_of_the_runs(name, levels):
    recall, cpd = elements(tm.plots.sweep(X, {name: levels}, steps=300), hv.Curve)
    expected = [tm.score(tm.Run(X, steps=300, **{name: level}).start().wait()) for level in levels]
    assert columns(recall)[1].tolist() == [scores["recall"] for scores in expected]
    assert columns(cpd)[1].tolist() == [scores["cpd"] for scores in expected]


def test_a_sweep_of_finished_maps_is_sorted():
    chart = tm.plots.sweep(X, {"noise": {5: X[:, 2:4], 0: Y}}, scores=["accuracy"], labels=LABELS)
    at, accuracy = columns(elements(chart, hv.Curve)[0])
    assert (at.tolist(), accuracy[0]) == ([0, 5], tm.metrics.accuracy(X, Y, LABELS))


def test_steps_end_on_the_finished_map():
    (at, loss), (_, recall) = map(columns, elements(tm.plots.steps(X, every=100, steps=450, perplexity=20), hv.Curve))
    final = tm.embed(X, steps=450, perplexity=20)
    assert at.tolist() == [0, 100, 200, 225, 300, 400, 450]
    assert (loss[-1], recall[-1]) == (tm.metrics.kl(X, final, perplexity=20), tm.metrics.recall(X, final))
    assert loss[-1] < loss[0] / 2


def test_steps_replay_a_run_with_its_changes_and_leave_it_alone():
    run = tm.Run(X).step(330).set(dof=0.5).step(70)
    before = run.positions
    chart = tm.plots.steps(run, every=100, scores=["kl"])
    assert columns(elements(chart, hv.Curve)[0])[1][-1] == tm.metrics.kl(run, dof=0.5)
    assert [lines.dimension_values(0).tolist() for lines in elements(chart, hv.VLines)] == [[250], [330]]
    assert (run.iteration, run.timeline.furthest) == (400, 400)
    np.testing.assert_array_equal(run.positions, before)


@pytest.mark.parametrize(("method", "name"), [("mds", "raw_stress"), ("fdp-mds", "raw_stress"), ("umap", "cpd")])
def test_steps_of_other_methods(method, name):
    first = columns(elements(tm.plots.steps(X, method=method, steps=40, every=20), hv.Curve)[0])[1]
    assert first[-1] == tm.score(X, tm.embed(X, method=method, steps=40), only=[name])[name]


def test_eigenvectors_of_a_circle_draw_a_ring():
    circle = tm.datasets.circle(400)
    chart = tm.plots.eigenvectors(circle.X, 5, color=circle.labels)
    panels = elements(chart, hv.RGB)
    ink = panels[0].dimension_values("A", flat=False)
    radii = np.hypot(*(np.argwhere(ink) - len(ink) / 2).T)
    assert len(panels) == 3
    assert radii.min() > 0.85 * radii.max()


def test_a_long_legend_is_cut():
    chart = tm.plots.eigenvectors(X, axes=[(2, 4)], color=[f"class {i % 40}" for i in range(200)])
    assert elements(chart, hv.Labels)[0].dimension_values(2)[[0, -1]].tolist() == ["class 0", "and 29 more"]


def test_chaos_puts_c_at_the_top_left():
    [image] = elements(tm.plots.chaos(tm.signatures("CCCCCC", k=2, both_strands=False)), hv.Image)
    darkest = image.dframe().nlargest(1, "frequency").iloc[0]
    assert (darkest["x"], darkest["y"], darkest["word"]) == (0.5, 3.5, "CC")


@pytest.mark.parametrize("data", [Y[:3], np.ones((20, 2))], ids=["three rows", "no extent"])
def test_degenerate_data_still_draws(data, caplog):
    plots = tm.plots
    chart = plots.shepard(data, data) + plots.distances(data) + plots.rnx(data, data) + plots.eigenvectors(data, 2)
    assert len((chart + plots.steps(data, steps=5)).html()) > 100_000
    assert not caplog.records


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: tm.plots.shepard(X), "needs a map"),
        (lambda: tm.plots.rnx(X, {}), "no maps"),
        (
            lambda: tm.plots.distances(sparse.csr_array(1 - np.eye(9, k=0) - np.eye(9, k=1)), metric="precomputed"),
            "no d",
        ),
        (lambda: tm.plots.kernels(0), "dof"),
        (lambda: tm.plots.sweep(X, {"dof": [1], "seed": [1]}), "one setting"),
        (lambda: tm.plots.sweep(X, {"dof": 1}), "list of values"),
        (lambda: tm.plots.sweep(X, {"dof": [1]}, dof=2), "cannot also be fixed"),
        (lambda: tm.plots.sweep(X, {"exageration": [1]}), "Did you mean"),
        (lambda: tm.plots.steps(X, method="pca"), "takes no steps"),
        (lambda: tm.plots.steps(tm.Run(X), dof=2), "settings already"),
        (lambda: tm.plots.eigenvectors(X, 500), "from 1 to 36"),
        (lambda: tm.plots.chaos(pd.DataFrame(np.ones((100, 16)))), "from 1 to 36"),
        (lambda: tm.plots.chaos(np.ones((2, 16)), names=["one"]), "1 names for 2"),
        (lambda: tm.plots.kernels().save("chart.png"), r"saved as \.html"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_runs_are_judged_in_their_own_space_unless_another_is_asked_for():
    run = tm.Run(X[:50], method="pca", metric="cityblock")
    for options, metric in (({}, "cityblock"), ({"metric": "euclidean"}, "euclidean")):
        [dots] = elements(tm.plots.shepard(X[:50], {"mine": run}, **options), hv.Points)
        np.testing.assert_allclose(columns(dots)[0], pdist(X[:50], metric), rtol=1e-4)
