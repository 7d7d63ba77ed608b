import assert from "node:assert/strict";
import { test } from "node:test";
import { searcher } from "../../src/export/search";

function searchIn(...columns: string[][]) {
  return searcher(columns.map((texts) => ({ name: "", texts, searched: true })));
}

test("a whole cell ranks first, then whole words, starts of words and their insides; shorter cells break ties", () => {
  const found = searchIn(["scatter", "a very long cat", "cats", "dog", "a cat", "Cat"])("cat");
  assert.deepEqual([found.rows, found.exact], [[5, 4, 1, 2, 0], 1]);
});

test("every word must occur, in any searched column and any order, and the phrase ranks first", () => {
  const search = searchIn(["red", "fox red", "red", "a red fox"], ["fox", "", "hen", ""]);
  assert.deepEqual(search("red  fox").rows, [3, 0, 1]);
  const columns = [true, false].map((searched) => ({ name: "", texts: [String(searched)], searched }));
  assert.deepEqual(searcher(columns)("false").rows, []);
});

test("case is folded as in Python, and a query is never a pattern", () => {
  const search = searchIn(["Straße", "ΟΔΟΣ", "a.b", "axb", "f(x)"]);
  assert.deepEqual(
    ["STRASSE", "οδοσ", "a.b", "("].map((query) => search(query).rows),
    [[0], [1], [2], [4]],
  );
});

test("a match is quoted with the words around it, from the start of a word", () => {
  const match = searchIn([`${"padding ".repeat(50)}a Needle in it`])("needle").match(0);
  assert.deepEqual(match, ["…padding padding padding a ", "Needle", " in it"]);
});
