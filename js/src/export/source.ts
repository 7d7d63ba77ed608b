/** The Source that an exported page feeds from its own data. */

import { formatCount } from "../core/numbers";
import { derived, Signal } from "../core/signal";
import type {
  Command,
  Live,
  LiveCommand,
  Requests,
  RowInfo,
  SidePanelContent,
  SidePanelLine,
  Source,
} from "../model/protocol";
import type { Selected } from "../model/scene";
import { isSelected, selectionOf } from "../model/selection";
import type { Content } from "./content";
import type { Player } from "./player";
import { bounds, fieldsOf, insideOf } from "./rows";
import { searcher, spaced } from "./search";

const TOOLTIP_LETTERS = 280;
const LISTED = 50;
const BLANK: SidePanelContent = {
  title: "",
  working: false,
  failed: false,
  matches: false,
  basis: null,
  sentences: [],
  row: null,
  lists: [],
};

type AnyCommand = Command | LiveCommand;
type Handler<Sent> = (command: Sent) => void;
type Handlers = { [Type in AnyCommand["type"]]?: Handler<AnyCommand & { type: Type }> };

export function pageSource(content: Content, player: Player): Source {
  const { setup, columns, colorings } = content;
  const coloring = new Signal(colorings[0]);
  const selected = new Signal(content.selected);
  const error = new Signal<string | null>(null);
  const sidePanel = new Signal<SidePanelContent | null>(null);
  const zoomTarget = new Signal<Live["zoomTarget"]["value"]>(null);
  const search = searcher(columns);
  const codeOf = (row: number) => coloring.value.encoding.codes?.getUint16(2 * row, true) ?? 0;

  /** What was selected before the search, which comes back while the search finds nothing. */
  let beforeSearch = content.selected;

  let { picked } = content.opening;

  function selectionWith(includes: (row: number) => boolean): Selected {
    return { ...selectionOf(setup.n, includes), edges: content.selected.edges };
  }

  function select(includes: (row: number) => boolean): void {
    selected.value = beforeSearch = selectionWith(includes);
  }

  function describe(row: number, longest: number): RowInfo {
    return { row, code: codeOf(row), title: `row ${row}`, fields: fieldsOf(columns, row, longest), places: [] };
  }

  function line(row: number): SidePanelLine {
    const text = [...new Set(fieldsOf(columns, row, 200).map(([, value]) => spaced(value)))].join(" · ");
    return { text, value: `row ${row}`, bar: null, flag: null, image: null, command: { type: "read", panel: 0, row } };
  }

  function find(query: string): void {
    if (!query.trim()) {
      sidePanel.value = null;
      selected.value = beforeSearch;
      return;
    }
    const { rows, exact, match } = search(query);
    const found = new Set(rows);
    const count = `${formatCount(found.size)} ${found.size === 1 ? "row" : "rows"} found.`;
    sidePanel.value = {
      ...BLANK,
      matches: true,
      sentences: [count],
      lists: [{ title: "", lines: rows.slice(0, LISTED).map((row) => ({ ...line(row), match: match(row) })) }],
    };
    selected.value = found.size > 0 ? selectionWith((row) => found.has(row)) : beforeSearch;
    if (found.size === 0) return;
    player.finish();
    const boxes = player.frames.map((frame) => bounds(frame.value, rows.slice(0, exact || undefined)));
    zoomTarget.value = { serial: (zoomTarget.value?.serial ?? 0) + 1, boxes };
  }

  function read(panel: number, row: number): void {
    const neighbors = { panel, true: setup.panels.map(() => []), torn: [], false: [] };
    sidePanel.value = { ...BLANK, title: `row ${row}`, row: { ...describe(row, Infinity), neighbors } };
  }

  const handlers: Handlers = {
    play: () => player.play(),
    pause: () => player.pause(),
    restart: () => player.restart(),
    step: ({ steps }) => player.step(steps),
    rewind: ({ step }) => player.rewind(step),
    dial: ({ value }) => player.setSpeed(value),
    find: ({ query }) => find(query),
    read: ({ panel, row }) => read(panel, row),
    deselect: () => select(() => false),
    select_label: ({ label }) => select((row) => codeOf(row) === label?.[1]),
    select({ panel, outline, mode }) {
      const outlined = insideOf(player.frames[panel].value, outline);
      const inside = (row: number) => (picked.length === 0 || picked.includes(codeOf(row))) && outlined(row);
      select((row) => (inside(row) ? mode !== "subtract" : mode !== "replace" && isSelected(selected.value, row)));
    },
    viewport({ highlight }) {
      picked = highlight;
    },
    close_side_panel() {
      beforeSearch = selected.value;
      sidePanel.value = null;
    },
    choose({ value }) {
      coloring.value = colorings[value as number];
    },
    no_webgl() {
      error.value = "This page needs WebGL 2, which this browser does not offer.";
    },
  };
  const send = (command: AnyCommand) => (handlers[command.type] as Handler<AnyCommand> | undefined)?.(command);

  function choices({ query }: Requests["choices"][0]): Requests["choices"][1] {
    const items = colorings.map((each, value) => ({
      label: each.label,
      hint: "",
      value,
      chosen: each === coloring.value,
    }));
    return { items: items.filter(({ label }) => label.toLowerCase().includes(query.trim().toLowerCase())), omitted: 0 };
  }

  const none = new Signal(null);
  const live: Live = {
    labels: derived([coloring], () => coloring.value.labels),
    timeline: new Signal(content.timeline),
    sidePanel,
    zoomTarget,
    ...{ thumbnails: none, markers: none, springs: none, stiffness: none, history: none, childViews: none },
    open: () => Promise.reject(new Error("A page has no other views.")),
    send,
    request: async (type, fields) => (type === "choices" ? choices(fields as Requests["choices"][0]) : null),
  };
  return {
    setup,
    selected,
    frames: player.frames,
    encoding: derived([coloring], () => coloring.value.encoding),
    report: derived([player.report, error], () => ({ ...player.report.value, error: error.value })),
    theme: new Signal(content.theme),
    showRepulsion: new Signal(false),
    send,
    ask: async (question) => (question.type === "describe" ? describe(question.row, TOOLTIP_LETTERS) : null),
    drawn() {},
    opening: content.opening,
    lacks: {
      kernel: true,
      search: !columns.some((column) => column.searched),
      colors: colorings.length < 2,
      playback: content.keyframes.length === 0,
    },
    live,
  };
}
