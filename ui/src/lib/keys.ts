import type { KeyboardEvent } from "react";

const onMac = /Mac/.test(globalThis.navigator?.platform ?? "");

export const ALT = onMac ? "⌥" : "Alt+";

export function shortcut(key: string): string {
  return onMac ? `⌘${key}` : `Ctrl+${key}`;
}

export function hasCommandKey(event: { metaKey: boolean; ctrlKey: boolean }): boolean {
  return onMac ? event.metaKey : event.ctrlKey;
}

/** WebKit ends the composition before its Enter arrives, and marks that key with code 229. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.nativeEvent.isComposing || event.nativeEvent.keyCode === 229;
}

export function isPlainEnter(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !isComposing(event);
}
