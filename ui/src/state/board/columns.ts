/** The board as it is drawn: a pure projection of the cards. */

import type { Card, Column, Priority, TaskState, Work } from "@/bridge";
import { holdsWords } from "@/lib/search";
import { isCapped } from "../caps";
import type { Position, Slot } from "./reducer";

export const COLUMNS: Column[] = ["backlog", "todo", "in_progress", "review", "done"];
export const PRIORITIES: Priority[] = ["urgent", "high", "medium", "low"];
const BUSY: (TaskState | undefined)[] = [
  "queued",
  "preparing",
  "running",
  "waiting",
  "checking",
  "merging",
];

export type Filter = { text: string; label: string | null; priority: Priority | null };
export type Columns = Record<Column, Card[]>;
export type Direction = "up" | "down" | "left" | "right";

export const NO_FILTER: Filter = { text: "", label: null, priority: null };

export const isActive = (card: Card) => BUSY.includes(card.work?.state);

/** What a card says. The agent's end is one fact of three: the others are its checks and its merge. */
export function stateOf(work: Work) {
  if (work.state === "merged" && work.already_committed) return "already_committed";
  if (work.state === "queued" && work.held_by.length > 0) return "held";
  if (work.state === "failed" && isCapped(work.cause)) return "capped";
  if (work.state !== "ready") return work.state;
  if (work.folder_missing) return "folder_missing";
  if (work.conflicted) return "conflicted";
  if (work.fails_when_merged) return "fails_when_merged";
  if (work.files === 0) return "unchanged";
  return work.verified ? "verified" : "ready";
}

/** `described` are the tasks whose description holds the filter's text. */
export function matcher({ text, label, priority }: Filter, described: string[]) {
  const matches = holdsWords(text);
  const found = new Set(described);
  return (card: Card) => {
    if (label && !card.labels.includes(label)) return false;
    if (priority && card.priority !== priority) return false;
    return found.has(card.id) || matches(`#${card.id} ${card.title} ${card.labels.join(" ")}`);
  };
}

export function columnsOf(
  cards: Record<string, Card>,
  moves: Record<string, Position>,
  matches: (card: Card) => boolean = () => true,
): Columns {
  const columns: Columns = { backlog: [], todo: [], in_progress: [], review: [], done: [] };
  for (const stored of Object.values(cards)) {
    const card = stored.id in moves ? { ...stored, ...moves[stored.id] } : stored;
    if (matches(card)) columns[card.column].push(card);
  }
  for (const column of COLUMNS) columns[column].sort((a, b) => a.rank - b.rank);
  return columns;
}

export function positionAt(columns: Columns, id: string, { column, before }: Slot): Position {
  const others = columns[column].filter((card) => card.id !== id);
  const index = others.findIndex((card) => card.id === before);
  const [above, below] = index < 0 ? [others.at(-1)] : [others[index - 1], others[index]];
  if (!below) return { column, rank: (above?.rank ?? 0) + 1 };
  return { column, rank: above ? (above.rank + below.rank) / 2 : below.rank - 1 };
}

function sideways(card: Card, direction: Direction): Column[] {
  const at = COLUMNS.indexOf(card.column);
  return direction === "left" ? COLUMNS.slice(0, at).reverse() : COLUMNS.slice(at + 1);
}

/** The card that an arrow key leads to. Empty columns are passed over. */
export function neighbour(columns: Columns, card: Card, direction: Direction): Card | undefined {
  const own = columns[card.column];
  const row = own.findIndex(({ id }) => id === card.id);
  if (direction === "up" || direction === "down") return own[row + (direction === "up" ? -1 : 1)];
  const next = sideways(card, direction).find((column) => columns[column].length > 0);
  return next && (columns[next][row] ?? columns[next].at(-1));
}

/** Where one step takes a card, or null at the board's edge. */
export function stepFrom(columns: Columns, card: Card, direction: Direction): Slot | null {
  const own = columns[card.column];
  const row = own.findIndex(({ id }) => id === card.id);
  if (direction === "left" || direction === "right") {
    const [column] = sideways(card, direction);
    return column ? { column, before: columns[column][row]?.id ?? null } : null;
  }
  if (!neighbour(columns, card, direction)) return null;
  return { column: card.column, before: own[row + (direction === "up" ? -1 : 2)]?.id ?? null };
}
