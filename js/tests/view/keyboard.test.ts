import assert from "node:assert/strict";
import { test } from "node:test";
import { historyAction, reachesNotebook } from "../../src/view/handlers/keyboard";

function stroke(keys: string) {
  const held = (name: string) => keys.includes(`${name}+`);
  const key = keys.split("+").at(-1) ?? "";
  return {
    key,
    shiftKey: held("Shift"),
    ctrlKey: held("Ctrl"),
    altKey: held("Alt"),
    metaKey: held("Cmd"),
  };
}

const passes = (keys: string) => reachesNotebook(stroke(keys));

test("undo and redo have their usual keys", () => {
  const keys = ["Ctrl+z", "Cmd+z", "Ctrl+Shift+Z", "Cmd+Shift+z", "Ctrl+y", "z", "Ctrl+Alt+z"];
  assert.deepEqual(keys.map(stroke).map(historyAction), ["undo", "undo", "redo", "redo", "redo", null, null]);
});

test("keys that edit cells stay in the view", () => {
  const keys = [
    "x",
    "m",
    "d",
    "0",
    "Enter",
    "Shift+M",
    "Ctrl+Shift+M",
    "Cmd+z",
    "Ctrl+Backspace",
    "Ctrl+Shift+ArrowUp",
  ];
  assert.deepEqual(keys.filter(passes), []);
});

test("running, saving and the command palette reach the notebook", () => {
  const keys = ["Shift+Enter", "Ctrl+Enter", "Alt+Enter", "Cmd+s", "Ctrl+Shift+C"];
  assert.deepEqual(keys.filter(passes), keys);
});
