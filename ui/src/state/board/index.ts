import type { BoardChanged } from "@/bridge";
import { setLocal } from "../store";

export function openBoard() {
  setLocal({ mode: "board" });
}

export function receiveBoardChange(_: BoardChanged) {}

/** After the core restarted, or another process wrote. */
export function resyncBoard() {}
