/** The entry point of an exported page. */

import { mountView } from "../view";
import { type Content, readContent } from "./content";
import { Player } from "./player";
import { pageSource } from "./source";

const NEEDS_PYTHON = [
  '[aria-label^="Tug"]',
  '[aria-label^="Fork"]',
  '[aria-label^="Names"]',
  '[aria-label^="Export"]',
  ".tm-verbs",
  ".tm-dials",
];

/** Take out the controls that need a kernel, and those for which this page holds nothing. */
function trim(parent: HTMLElement, { columns, colorings, reel }: Content): void {
  const searchable = columns.some((column) => column.searched);
  const unused = [
    ...NEEDS_PYTHON,
    ...(searchable ? [] : ['[aria-label^="Search"]', ".tm-rule-between"]),
    ...(colorings.length > 1 ? [] : [".tm-picker"]),
    ...(reel.scenes.length > 0 ? [] : [".tm-playback", ".tm-timeline"]),
  ];
  parent.querySelector(".tm-playback")?.append(...parent.querySelectorAll(".tm-dial")); // the speed
  for (const element of parent.querySelectorAll(unused.join())) element.remove();
  const deadKeys = searchable ? ["t"] : ["t", "/"];
  parent.addEventListener("keydown", (event) => deadKeys.includes(event.key) && event.stopPropagation(), true);
}

async function open(parent: HTMLElement): Promise<void> {
  const content = await readContent(document.getElementById("content")?.textContent ?? "");
  const player = new Player(content);
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) player.play();
  parent.replaceChildren();
  mountView(parent, pageSource(content, player), new AbortController().signal);
  trim(parent, content);
  parent.querySelector<HTMLElement>(".tugmap")?.focus();
}

const main = document.querySelector("main") as HTMLElement;
open(main).catch((error) => main.replaceChildren(`This page could not be opened. ${error}`));
