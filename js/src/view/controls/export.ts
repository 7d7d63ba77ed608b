/** The Export button: a menu of formats and, for a page, the question of which fields to share. */

import { html } from "../../core/dom";
import { formatCount, unpack } from "../../core/numbers";
import type { Live, MenuItem, Requests } from "../../model/protocol";
import { iconButton } from "./button";
import { attachMenu, place } from "./menu";

type Format = Omit<Requests["export"][0], "fields">;

export function exportButton(live: Live): HTMLElement {
  const button = iconButton("export", "Export");
  attachMenu(live, button, "export", async ({ value }) => {
    const format = value as Format;
    const fields = format.suffix === ".html" ? await askForFields(live, button) : [];
    if (!fields) return;
    button.ariaBusy = "true";
    const file = await live.request("export", { ...format, fields });
    button.ariaBusy = null;
    if (!file) return;
    const url = URL.createObjectURL(new Blob([unpack(file.data, Uint8Array)]));
    html("a", { href: url, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  });
  return button;
}

/** The fields that were ticked, or null if the user went away. Those that the view shows are shared in any case. */
async function askForFields(live: Live, button: HTMLElement): Promise<string[] | null> {
  const offered = await live.request("choices", { menu: "fields", query: "" });
  if (!offered) return null;
  if (offered.items.length === 0) return [];
  const root = button.closest<HTMLElement>(".tugmap") as HTMLElement;
  const confirm = html("button", { type: "button", class: "tm-confirm" }, "Export the page");
  const more = `and ${formatCount(offered.omitted)} more, through view.export`;
  const dialog = html(
    "div",
    { class: "tm-menu tm-fields", role: "dialog", "aria-label": "Fields to share", tabindex: -1 },
    html("p", {}, "Anyone with the page can read and search the fields that you tick."),
    html("div", { class: "tm-menu-items" }, ...offered.items.map(tickBox)),
    ...(offered.omitted > 0 ? [html("div", { class: "tm-omitted" }, more)] : []),
    confirm,
  );
  root.append(dialog);
  place(dialog, button, root);
  dialog.focus({ preventScroll: true });
  const confirmed = await new Promise<boolean>((resolve) => {
    confirm.addEventListener("mousedown", (event) => event.preventDefault());
    confirm.addEventListener("click", () => resolve(true));
    dialog.addEventListener(
      "focusout",
      ({ relatedTarget }) => dialog.contains(relatedTarget as Node) || resolve(false),
    );
    dialog.addEventListener("keydown", (event) => {
      event.stopPropagation();
      if (event.key === "Escape" || event.key === "Enter") resolve(event.key === "Enter");
    });
  });
  const ticked = [...dialog.querySelectorAll<HTMLInputElement>("input:checked:enabled")].map((box) => box.value);
  if (dialog.matches(":focus-within")) root.focus({ preventScroll: true });
  setTimeout(() => dialog.remove()); // not while the focus is leaving it
  return confirmed ? ticked : null;
}

function tickBox({ label, hint, value, chosen }: MenuItem): HTMLElement {
  const box = html("input", { type: "checkbox", value: String(value) });
  box.checked = box.disabled = chosen;
  return html("label", {}, box, html("span", {}, label), html("small", {}, hint));
}
