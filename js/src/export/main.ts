/** The entry point of an exported page. */

import { mountView } from "../view/mount";
import { readContent } from "./content";
import { Player } from "./player";
import { pageSource } from "./source";

async function open(parent: HTMLElement): Promise<void> {
  const content = await readContent();
  const player = new Player(content);
  // A window on the last map would show nothing of the earlier ones.
  const zoomed = content.opening.windows.some((window) => window !== null);
  if (!zoomed && !matchMedia("(prefers-reduced-motion: reduce)").matches) player.play();
  parent.replaceChildren();
  mountView(parent, pageSource(content, player), new AbortController().signal);
  parent.querySelector<HTMLElement>(".tugmap")?.focus();
}

const main = document.querySelector("main") as HTMLElement;
open(main).catch((error) => main.replaceChildren(`This page could not be opened. ${error}`));
