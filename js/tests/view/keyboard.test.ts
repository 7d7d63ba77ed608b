import assert from "node:assert/strict";
import { test } from "node:test";
import { reachesNotebook } from "../../src/view/handlers/keyboard";

function passes(keys: string): boolean {
  const held = (name: string) => keys.includes(`${name}+`);
  const key = keys.split("+").at(-1) ?? "";
  return reachesNotebook({
    key,
    shiftKey: held("Shift"),
    ctrlKey: held("Ctrl"),
    altKey: held("Alt"),
    metaKey: held("Cmd"),
  });
}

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
