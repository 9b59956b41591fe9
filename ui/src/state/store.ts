import { create } from "zustand";
import type { Local } from "./local";
import { INITIAL_STATE, reduce } from "./reducer";
import type { Action, State } from "./reducer/actions";

/** One store for the three layers, so that an entry replaces its draft in a single step. */
export const useApp = create<State>(() => INITIAL_STATE);

export const current = useApp.getState;

export function dispatch(action: Action) {
  useApp.setState(reduce(current(), action), true);
}

export function setLocal(local: Partial<Omit<Local, "drafts">>) {
  dispatch({ type: "local", local });
}
