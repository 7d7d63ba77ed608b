"""Export a figure, and read its texts."""

from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"
BARE = {"title": "", "caption": False, "legend": False, "names": False}


def export(view, path, **options):
    """At a low resolution, which is quick."""
    return view.export(path, **{"dpi": 72} | options)


def svg_texts(path, scores=False):
    texts = [element.text for element in ElementTree.parse(path).iter(f"{SVG}text") if element.text]
    return [text for text in texts if scores or not text.startswith("recall")]
