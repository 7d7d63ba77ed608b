"""Exported pages, opened from the disk."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import tugmap as tm

from .lab import until
from .screens import DESKTOP, PHONE, Fingers, cut_off, dot_at

MARKUP = '</script><!--<img src=x onerror="document.title=1"><b>x</b>'
SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [0.5, 0.5]])
Y = np.arange(300) % 3
X = np.random.default_rng(0).normal(size=(300, 8)) + 6 * np.eye(8)[Y]


@pytest.fixture
def opened(lab, tmp_path):
    """Exports a view and opens the file. The page must raise no error, and ask for nothing but itself."""
    pages, faults = [], []

    def open_one(view, reduced_motion="no-preference", device=DESKTOP, **options):
        address = view.export(tmp_path / f"{len(pages)}.html", **options).as_uri()
        view.close()
        page = lab._browser.new_page(reduced_motion=reduced_motion, **device)
        pages.append(page)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url != address and faults.append(request.url))
        page.goto(address)
        expect(page.locator(".tugmap")).to_be_visible()
        return page

    yield open_one
    for page in pages:
        page.close()
    assert not faults


def ink(page, panel=0):
    """The pixels of a panel's points, as RGB."""
    return np.asarray(Image.open(io.BytesIO(page.locator(".tm-points").nth(panel).screenshot())).convert("RGB"))


def controls(page):
    found = page.locator(":is(button, input, select)[aria-label]:visible")
    return {label.split()[0] for label in found.evaluate_all("all => all.map(each => each.ariaLabel)")}


def point_at(page, x, y):
    """Move to shares of the square that the map fills."""
    box = page.locator(".tm-map").bounding_box()
    side = min(box["width"], box["height"]) / 1.07
    page.mouse.move(box["x"] + box["width"] / 2 + (x - 0.5) * side, box["y"] + box["height"] / 2 - (y - 0.5) * side)


def test_hover_search_select_and_recolour(opened):
    table = pd.DataFrame(SQUARE, columns=["x", "y"]).assign(
        name=["south west", "south east", "north west", "north east", MARKUP],
        side=[*"abab", MARKUP],
        size=np.arange(5) / 4,
    )
    view = tm.watch(table, layout=SQUARE, features=["x", "y"], color="side", hover="name", names=None)
    page = opened(view, fields=["size"], title=MARKUP)
    assert controls(page) == {"Colour", "Pan", "Select", "Zoom", "Fit", "Search"}
    until(lambda: (ink(page) < 200).any(), "the points")

    point_at(page, 0.5, 0.5)
    expect(page.locator(".tm-tooltip .tm-field-value")).to_have_text([MARKUP, MARKUP, "1"])
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert (page.title(), page.locator("img").count()) == (MARKUP, 0)

    page.keyboard.press("b")
    point_at(page, -0.02, -0.02)
    page.mouse.down()
    point_at(page, 0.6, 1.02)
    page.mouse.up()
    expect(page.locator(".tm-selection")).to_have_text("3 selected")

    page.keyboard.press("/")
    page.keyboard.type("EAST th")
    expect(page.locator(".tm-selection")).to_have_text("2 selected")
    expect(page.locator(".tm-line-text")).to_have_text(["south east · b · 0.25", "north east · b · 0.75"])
    page.locator(".tm-line").last.click()
    expect(page.locator(".tm-row-details")).to_contain_text("north east")
    page.keyboard.press("Escape")
    page.locator(".tugmap").press("Escape")
    page.keyboard.press("0")

    page.get_by_label("Colour by").click()
    expect(page.get_by_role("menuitemradio")).to_have_text(["side", "name", "size", "none"])
    page.get_by_role("menuitemradio", name="size").click()

    def middle_is_yellow():
        pixels = ink(page)
        red, green, blue = pixels[len(pixels) // 2, pixels.shape[1] // 2].tolist()
        return min(red, green) > blue + 80

    until(middle_is_yellow, "the greatest size in viridis")
    page.keyboard.press("+")
    until(lambda: not (ink(page)[:100] < 200).any(), "the corners to leave a zoomed map")


def test_a_page_ranks_its_matches_as_python_does(opened):
    words = ["cat", "Cats", "scatter", "cat-flap", "dog", "hotdog", "Straße", "ΟΔΟΣ", "écat", "a.b", "a+b", "x_cat"]
    rng = np.random.default_rng(0)
    titles, texts = ([" \n".join(rng.choice(words, rng.integers(1, most))) for _ in range(40)] for most in (3, 7))
    texts[7] = "padding " * 500 + "a needle in it"
    hover = {"number": [f"#{row}#" for row in range(40)], "title": titles, "text": texts}
    view = tm.watch(X[:40], method="pca", hover=hover)
    queries = ["cat", "CAT dog", "dog cat", "at", "STRASSE", "οδοσ", "a.b", "a+", "flap cat cat", "(", "NEEDLE"]
    expected = [view.find(query).rows.tolist() for query in queries]
    assert sum(map(len, expected)) > 100
    page = opened(view)
    page.keyboard.press("/")
    for query, rows in zip(queries, expected, strict=True):
        page.get_by_label("Find", exact=True).fill(query)
        assert [int(text.split("#")[1]) for text in page.locator(".tm-line").all_inner_texts()] == rows, query
    expect(page.locator(".tm-line")).to_contain_text("padding a needle in it")
    expect(page.locator(".tm-line mark")).to_have_text("needle")


def test_a_graph_keeps_its_edges_when_the_selection_changes(opened):
    view = tm.watch(np.array([[0, 1], [1, 2], [2, 3], [0, 3]]), metric="graph", layout=SQUARE[:4], hover=list("abcd"))
    page = opened(view)

    def crossed():
        pixels = ink(page)
        row, column = len(pixels) // 2, pixels.shape[1] // 2
        return (pixels[row - 3 : row + 3, column - 3 : column + 3] < 245).any()

    until(crossed, "the diagonals")
    page.keyboard.press("/")
    page.keyboard.type("z")
    expect(page.get_by_text("0 rows found")).to_be_visible()
    until(crossed, "the diagonals after a search")


def test_the_animation_plays_scrubs_and_says_that_it_was_edited(opened):
    view = tm.watch(X, color=Y, init="random", paused=True, names=None)
    view.run.step(300).pin([0])
    page = opened(view)
    assert controls(page) == {
        "Colour",
        "Pan",
        "Select",
        "Zoom",
        "Fit",
        "Search",
        "Pause",
        "Step",
        "Restart",
        "speed",
        "Timeline",
    }
    expect(page.get_by_text("edited by hand")).to_be_visible()
    expect(page.locator(".tm-status")).to_contain_text("early exaggeration")
    page.keyboard.press("t")
    expect(page.locator(".tugmap")).to_have_attribute("data-tool", "pan")

    def spread_of_blue():
        pixels = ink(page).astype(int)
        blue = np.argwhere(pixels[..., 2] - pixels[..., 1] > 35)
        return blue.std(axis=0).max() / len(pixels) if len(blue) else np.nan

    expect(page.locator(".tm-status")).to_contain_text("step 300 of")
    until(lambda: spread_of_blue() < 0.08, "a gathered cluster")
    page.get_by_label("Timeline").fill("0")
    expect(page.locator(".tm-status")).to_contain_text("step 0 of")
    until(lambda: spread_of_blue() > 0.1, "the random start")
    page.get_by_label("Timeline").fill("280")
    until(lambda: spread_of_blue() < 0.08, "a frame that is the sum of many changes")


def test_a_comparison_rests_for_a_reader_who_prefers_that(opened):
    view = tm.compare(X, ["pca", "tsne"], color=Y, wait=True)
    recalls = [f"{scores['recall']:.2f}" for scores in view.scores.values()]
    page = opened(view, reduced_motion="reduce", theme="dark")
    expect(page.locator('.tm-card[data-state="finished"]')).to_have_count(2)
    expect(page.locator(".tm-scores .tm-statistic:first-child b")).to_have_text(recalls)
    expect(page.locator(".tugmap")).to_have_attribute("data-theme", "dark")
    assert page.locator("select:visible").count() == 0
    page.locator(".tm-label:visible").first.click()
    expect(page.locator(".tm-selection")).to_have_text("100 selected")
    until(lambda: all((ink(page, panel) > 150).any() for panel in range(2)), "both maps")


@pytest.mark.slow
def test_a_phone_pinches_and_opens_a_post(opened):
    posts = [f"post {row} " + "and more words " * 200 for row in range(5)]
    groups = [f"comp.sys.hardware.number{row}" for row in range(5)]
    page = opened(tm.watch(SQUARE, layout=SQUARE, color=groups, hover={"text": posts}, names=None), device=PHONE)
    fingers, canvas = Fingers(page), page.locator(".tm-points")
    x, y = until(lambda: dot_at(canvas, 0.5, 0.5), "the middle point")
    fingers.pinch([(x - 40, y), (x - 20, y)], [(x - 70, y + 50), (x - 10, y + 50)])  # 3 times, about (x - 30, y)
    until(lambda: dot_at(canvas, page=(x + 50, y + 50)), "the point to follow the fingers")
    assert page.evaluate("visualViewport.scale") == 1

    page.touchscreen.tap(x + 62, y + 58)
    expect(page.locator(".tm-row-details")).to_contain_text("post 4")
    expect(page.locator(".tm-side-panel")).to_be_in_viewport(ratio=0.99)
    expect(canvas).to_be_in_viewport(ratio=0.99)
    assert cut_off(page.locator(".tugmap")) == []


@pytest.mark.slow
def test_a_grid_on_a_phone_is_readable_and_scrolls_until_it_is_zoomed(opened):
    sweep = {"perplexity": [5, 30], "exaggeration": [1, 4, 12]}
    view = tm.compare(X[:120], sweep=sweep, color=Y[:120], steps=60, early_steps=20, wait=True)
    page = opened(view, device=PHONE, animation=False)
    expect(page.locator(".tm-scores .tm-statistic")).to_have_count(12)
    assert cut_off(page.locator(".tugmap")) == []
    boxes = [each.bounding_box() for each in page.locator(".tm-map").all()]
    assert min(box["width"] for box in boxes) > 160
    assert [box["x"] for box in boxes] == [boxes[0]["x"]] * 3 + [boxes[3]["x"]] * 3

    fingers, y = Fingers(page), boxes[1]["y"] + 80
    fingers.drag((100, y), (100, y - 100))
    until(lambda: page.evaluate("scrollY") > 0, "the page to scroll")
    y = page.locator(".tm-map").nth(1).bounding_box()["y"] + 80
    fingers.pinch([(160, y), (230, y)], [(100, y), (290, y)])  # a finger on each of two panels
    expect(page.locator(".tm-fitted")).to_have_count(0)


@pytest.mark.slow
def test_a_search_that_finds_nothing_keeps_the_selection(opened):
    view = tm.watch(SQUARE, layout=SQUARE, hover=["ant", "bee", "cat", "cow", "dog"])
    view.selection = [0, 1, 4]
    page = opened(view)
    page.keyboard.press("/")
    page.keyboard.type("c")
    expect(page.locator(".tm-selection")).to_have_text("2 selected")
    page.keyboard.type("z")
    expect(page.locator(".tm-selection")).to_have_text("3 selected")
