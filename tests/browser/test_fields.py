"""A corpus whose words are also the names of a measure, a column and the annotations."""

from playwright.sync_api import expect

LONG = "a name that is much longer than thirty-two characters"
CORPUS = f"""
import pandas as pd
topics = ["recall label text engine", "annotation island hockey puck", "orbit shuttle launch"]
posts = pd.DataFrame({{"text": [f"{{topics[topic]}} no{{row}}" for row, topic in enumerate(y)]}})
posts["label"], posts["author"] = np.array(["cars", {LONG!r}, "space"])[y], "private"
view = tm.watch(posts, text="text", layout=tm.pca(X), color="label", height=360)
"""


def show_corpus(notebook):
    view = notebook.show(CORPUS)
    view.settled()
    return view


def click_name(view, text):
    view.root.locator(".tm-label:visible").filter(has_text=text).click()
    expect(view.root.locator(".tm-selection")).to_have_text("200 selected")
    return view.root.get_by_label("Name the selection")


def test_words_measures_columns_and_annotations_are_all_reached(notebook):
    view = show_corpus(notebook)
    name = click_name(view, "cars")
    name.fill("mine")
    view.button("Explain").click()  # with no Enter
    view.root.locator("button.tm-line").filter(has_text="label").first.click()
    expect(view.button("Colour by")).to_have_text("word:label")
    for word, entries in {"recall": [], "label": ["cars", LONG, "space"], "annotation": ["mine", "missing"]}.items():
        for place, title in enumerate([word, f"word:{word}"]):
            view.button("Colour by").click()
            view.page.keyboard.insert_text(word)
            items = view.root.get_by_role("menuitemradio")
            expect(items).to_have_count(2)
            items.nth(place).click()
            expect(view.button("Colour by")).to_have_text(title)
            assert sorted(view.root.locator(".tm-entry-label").all_inner_texts()) == sorted([] if place else entries)


def test_an_old_answer_says_so_and_the_name_box_loses_nothing(notebook):
    view = show_corpus(notebook)
    click_name(view, "cars")
    view.button("Explain").click()
    expect(view.root.locator("button.tm-line").first).to_be_visible()
    notice = view.root.locator(".tm-outdated")
    expect(notice).to_be_hidden()

    name = click_name(view, "a name that")
    expect(name).to_have_value(LONG)
    expect(notice).to_contain_text("not about the current selection")
    view.button("Ask again").click()
    expect(notice).to_be_hidden()
    expect(view.root.locator(".tm-side-panel")).to_contain_text("hockey")

    name.press("End")
    name.press_sequentially("!")
    name.press("Enter")
    name.fill("")
    name.press("Enter")
    assert notebook.value("view.wait().run.dataset.metadata.annotated().levels") == [f"{LONG}!"]
    view.button("Unname").click()
    notebook.wait_for("view.run.dataset.metadata.annotated() is None")


def test_the_export_button_asks_what_to_share_and_the_page_opens_as_the_view_is(notebook, lab, tmp_path):
    view = show_corpus(notebook)
    view.root.locator(".tm-entry").filter(has_text="space").click()
    view.button("Zoom in").click()
    notebook.wait_for("view._model.viewport.panels[0].window is not None")
    view.choose("Export", ".html")
    dialog = view.root.get_by_role("dialog")
    expect(dialog.locator("label span")).to_have_text(["label", "text", "author"])
    dialog.get_by_label("text").check()
    with view.page.expect_download() as download:
        view.button("Export the page").click()
    download.value.save_as(tmp_path / "map.html")

    page = lab._browser.new_page()
    page.goto((tmp_path / "map.html").as_uri())
    expect(page.locator('.tm-entry[aria-pressed="true"]')).to_contain_text("space")
    expect(page.locator(".tugmap:not(.tm-fitted)")).to_be_visible()
    page.keyboard.press("/")
    for query, count in {
        '"hockey puck"': "200 rows",
        '"puck hockey"': "0 rows",
        "row 7": "1 row",
        "private": "0 rows",
    }.items():
        page.get_by_label("Find").fill(query)
        expect(page.locator(".tm-side-panel p")).to_have_text(f"{count} found.")
    page.close()
