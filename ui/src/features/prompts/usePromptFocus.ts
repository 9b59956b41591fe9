import { type RefObject, useEffect, useState } from "react";
import { mainInput } from "@/lib/focus";

/** A key or click that was already on its way when a card appeared must not answer it. */
const ARMING_MS = 400;

function isOccupied(): boolean {
  const focused = document.activeElement;
  if (focused?.closest("[role=dialog], [role=menu]")) return true;
  const editable = focused instanceof HTMLTextAreaElement || focused instanceof HTMLInputElement;
  return editable && (focused !== mainInput() || focused.value !== "");
}

/** Focuses `target` unless the user is busy elsewhere, and says when the card may be answered. */
export function usePromptFocus(target: RefObject<HTMLElement | null>): boolean {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    if (!isOccupied()) target.current?.focus();
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => {
      clearTimeout(timer);
      if (document.activeElement === document.body) mainInput()?.focus();
    };
  }, [target]);
  return armed;
}
