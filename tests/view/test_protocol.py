"""Python and TypeScript agree on every message: what Python takes and sends is compiled against the types in js/."""

import inspect
import json
import re
import subprocess
from pathlib import Path

import networkx
import pytest

from tugmap.export import html
from tugmap.view.handlers import Handlers

JS = Path(__file__).parents[2] / "js"
TSC = JS / "node_modules" / ".bin" / "tsc"
KERNEL = (JS / "src" / "view" / "kernel.ts").read_text(encoding="utf-8")
HEAD = f"""
import type {{ Content }} from "{JS.as_posix()}/src/export/content";
import type * as P from "{JS.as_posix()}/src/model/protocol";
declare const bytes: DataView;
type Fields<T> = {{ [K in Exclude<keyof T, "type">]-?: true }};
type Takes<M extends {{ type: string }}> = {{ [Each in M as Each["type"]]: Fields<Each> }};
type Value<T> = T extends {{ value: infer V }} ? V : T;
"""


def fields_taken(prefix):
    methods = {name.removeprefix(prefix): method for name, method in vars(Handlers).items() if name.startswith(prefix)}
    return {
        kind: {name: True for name in inspect.signature(method).parameters if name not in ("self", "job")}
        for kind, method in methods.items()
    }


def type_errors(folder, values):
    """What the compiler says of each (type, value). It refuses a literal with a field too few or too many."""
    literals = [(kind, json.dumps(value, default=lambda _: "$bytes", allow_nan=False)) for kind, value in values]
    lines = [f"export const v{index}: {kind} = {text};" for index, (kind, text) in enumerate(literals)]
    (folder / "sent.ts").write_text(HEAD + "\n".join(lines).replace('"$bytes"', "bytes"), encoding="utf-8")
    config = {"extends": str(JS / "tsconfig.json"), "include": ["sent.ts"]}
    (folder / "tsconfig.json").write_text(json.dumps(config))
    return subprocess.run([TSC, "-p", folder], capture_output=True, text=True).stdout


def test_the_browser_reads_every_trait_that_is_sent_and_no_other(watch, blobs):
    view = watch(blobs[0], method="pca").view
    inherited = {
        "_name",
        "_picture",
        "_anywidget_id",
        "_esm",
        "_css",
        *type(view.layout)().keys,
        "layout",
        "tabbable",
        "tooltip",
    }
    ours = {name for name in view.keys if name not in inherited and name != "_dom_classes"}
    read = set(re.findall(r'(?:trait|latest|newest|model\.get)(?:<.*?>)?\(["`](\w+)', KERNEL))
    assert {name.removesuffix("0") for name in ours} == read - {"_name"}


@pytest.mark.slow
@pytest.mark.skipif(not TSC.exists(), reason="needs `npm ci` in js/")
def test_messages_have_the_types_that_typescript_declares(watch, compare, blobs, tmp_path, monkeypatch):
    X, labels = blobs[0][:60], blobs[1][:60]
    springs = watch(X, method="fdp-mds", color=labels, springs=True, images=(2, 4), names="islands", wait=True)
    springs.view.run.pin([0])
    springs.view.reach = 0.5
    springs.view.place(X[:2])
    zoomed = [{"width": 400, "height": 400, "window": [*(springs.positions()[0] - 1), *(springs.positions()[0] + 1)]}]
    springs.say("viewport", panels=zoomed, ratio=1, theme="dark", highlight=[], navigating=False)
    springs.say("fork")
    others = compare(X, ["pca", "tsne"], color=X[:, 0], renderer="datashader"), watch(networkx.karate_club_graph())

    values = [
        ("Takes<P.Command | P.LiveCommand | P.FlowCommand>", fields_taken("_on_")),
        ("Takes<P.Question> & { [K in keyof P.Requests]: Fields<P.Requests[K][0]> }", fields_taken("_answer_")),
        ("P.RowInfo", springs.ask("describe", row=0)),
        ('P.Requests["neighbors"][1]', springs.ask("neighbors", panel=0, row=0)),
        ('P.Requests["choices"][1]', springs.ask("choices", menu="color", query="")),
    ]
    for ask in (lambda view: view.find("1"), lambda view: view.neighbors(0), lambda view: view.explain()):
        ask(springs.view)
        values.append(("P.SidePanelContent", springs.latest("_side_panel")))
    for field, name in re.findall(r'(\w+): latest\("(\w+)"', KERNEL):
        assert springs.latest(name) not in (None, [None], [[]], []), name
        values.append((f'Value<P.Live["{field}"]>', springs.latest(name)))
    for browser in (springs, *others):
        for field in ("setup", "report", "encoding", "selected"):
            values.append((f'Value<P.Source["{field}"]>', browser.state(f"_{field}")))
        values.append(('Value<P.Source["frames"][0]>', browser.state("_frame_0")))

    parts, pack = [], html._pack
    monkeypatch.setattr(html, "_pack", lambda part, **options: parts.append(part) or pack(part, **options))
    springs.view.export(tmp_path / "map.html")
    values.append(("Content", parts[1] | {"columns": parts[0], "keyframes": parts[2][:2]}))

    assert type_errors(tmp_path, values) == ""
    assert "colour" in type_errors(tmp_path, [("P.RowInfo", values[2][1] | {"colour": 1})])
