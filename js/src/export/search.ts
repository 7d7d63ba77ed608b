/** A page's own search. It ranks as src/tugmap/analysis/find.py does, and tests/browser/test_page.py holds it to that. */

import type { SidePanelLine } from "../model/protocol";
import type { Column } from "./content";

const IN_WORD = "[a-z0-9\\u0080-\\uffff]";
const WHOLE_CELL = 4;
const [BEFORE, AFTER] = [30, 70];

export interface Found {
  /** Best first. The first `exact` have a cell that is just the query. */
  rows: number[];
  exact: number;
  /** The words around a row's match. */
  match(row: number): SidePanelLine["match"];
}

/** Finds the rows that hold every word of a query. */
export function searcher(columns: Column[]): (query: string) => Found {
  const searched = columns.filter((column) => column.searched).map((column) => column.texts);
  let folded: string[][] | null = null;
  return (query) => {
    folded ??= searched[0].map((_, row) => searched.map((texts) => fold(texts[row])));
    const terms = termsOf(fold(query));
    const phrase = terms.join(" ");
    const words = [...new Set(terms)].sort((a, b) => b.length - a.length);
    const graders = [...new Set([phrase, ...words])].map(grader);
    const hits = folded.flatMap((cells, row) => {
      if (!words.every((word) => cells.some((cell) => cell.includes(word)))) return [];
      const grades = graders.map((grade) => Math.max(...cells.map(grade)));
      const length = Math.min(...cells.filter((cell) => cell.includes(words[0])).map(bytesIn));
      return { row, length, exact: Number(grades[0] === WHOLE_CELL), score: grades.reduce((a, b) => a + b) };
    });
    hits.sort((a, b) => b.exact - a.exact || b.score - a.score || a.length - b.length);
    const wanted = [phrase, ...words];
    let [rows, exact] = [hits.map((hit) => hit.row), hits.filter((hit) => hit.exact).length];
    const [, word, digits] = /^(row )?(\d+)$/.exec(phrase) ?? [];
    const numbered = Number(digits);
    if (exact === 0 && numbered < folded.length) {
      [rows, exact] = [[numbered, ...(word ? [] : rows.filter((row) => row !== numbered))], 1];
    }
    return {
      rows,
      exact,
      match: (row) => snippet(searched.map((texts) => spaced(texts[row])).sort(byLength), wanted),
    };
  };
}

/** A query's words and quoted phrases. Quotes that stand alone are searched for. */
function termsOf(query: string): string[] {
  const found = [...query.matchAll(/["“„]([^"“”]*)["“”]?|(\S+)/g)].map(([, phrase, word]) => (phrase ?? word).trim());
  return found.some(Boolean) ? found.filter(Boolean) : query.split(" ");
}

/** How well a cell holds a text: not at all, inside a word, at its start, as whole words, or as all of the cell. */
function grader(wanted: string): (cell: string) => number {
  const [whole, start] = patterns(wanted, "");
  return (cell) =>
    cell === wanted ? WHOLE_CELL : !cell.includes(wanted) ? 0 : whole.test(cell) ? 3 : start.test(cell) ? 2 : 1;
}

function snippet(cells: string[], wanted: string[]): SidePanelLine["match"] {
  for (const pattern of wanted.flatMap((text) => patterns(text, "i"))) {
    for (const cell of cells) {
      const found = pattern.exec(cell);
      if (!found) continue;
      const [before, after] = [cell.slice(0, found.index), cell.slice(found.index + found[0].length)];
      return [
        before.length > BEFORE ? `…${before.slice(-BEFORE).replace(/^\S* /, "")}` : before,
        found[0],
        after.length > AFTER ? `${after.slice(0, AFTER)}…` : after,
      ];
    }
  }
  return null;
}

/** A text as whole words, at the start of a word, and anywhere. */
function patterns(text: string, flags: string): RegExp[] {
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const start = `(?<!${IN_WORD})${literal}`;
  return [`${start}(?!${IN_WORD})`, start, literal].map((source) => new RegExp(source, flags));
}

export function spaced(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ").trim();
}

/** As Python's casefold. */
function fold(text: string): string {
  return spaced(text).toUpperCase().toLowerCase().replaceAll("ς", "σ");
}

function bytesIn(text: string): number {
  return /[\u0080-\uffff]/.test(text) ? new TextEncoder().encode(text).length : text.length;
}

function byLength(a: string, b: string): number {
  return a.length - b.length;
}
