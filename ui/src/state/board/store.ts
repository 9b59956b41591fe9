import { create } from "zustand";
import { useShallow } from "zustand/shallow";
import type { Card, Column, CreateTask } from "@/bridge";
import { type Filter, NO_FILTER } from "./columns";
import { type BoardAction, type BoardData, INITIAL_DATA, reduceBoard, type Slot } from "./reducer";

export type TaskFields = Required<Omit<CreateTask, "project_id" | "column">>;

/** The one dialog that the board itself has open. Those on a task belong to its detail. */
type BoardDialog =
  | { kind: "newTask"; column: Column }
  | { kind: "startAll"; taskIds: string[] }
  | { kind: "project" | "deleteProject"; projectId: string };

type BoardView = {
  filter: Filter;
  dialog: BoardDialog | null;
  /** The checks of each project's latest new task, which its next one mostly shares. */
  lastChecks: Record<string, string[]>;
  drop: Slot | null;
  /** The card that is to take the keyboard's focus as soon as it is drawn. */
  focusing: string | null;
};

export const useBoard = create<{ data: BoardData; view: BoardView }>(() => ({
  data: INITIAL_DATA,
  view: { filter: NO_FILTER, dialog: null, lastChecks: {}, drop: null, focusing: null },
}));

/** The tasks that it comes after, and that are not done yet. */
export function useAwaited({ after }: Card): string[] {
  const isOpen = (card?: Card) => card && card.column !== "done";
  return useBoard(useShallow(({ data }) => after.filter((id) => isOpen(data.listed?.cards[id]))));
}

export function dispatchBoard(action: BoardAction) {
  useBoard.setState(({ data }) => ({ data: reduceBoard(data, action) }));
}

export function setView(change: Partial<BoardView>) {
  useBoard.setState(({ view }) => ({ view: { ...view, ...change } }));
}

export const showDialog = (dialog: BoardDialog) => setView({ dialog });
export const closeDialog = () => setView({ dialog: null });
