/** Where the user was and what they had typed outlive a reload and a restart. */

import type { ComposerDraft } from "../local";
import { isBlank } from "../selectors";
import { current, useApp } from "../store";
import { host } from "./connection";
import { editDraft } from "./drafts";
import { attempt } from "./toasts";

const FORMAT = 1;
const TYPING_PAUSE_MS = 300;

type Memory = {
  format: typeof FORMAT;
  project: string | null;
  sessionId: string | null;
  drafts: Record<string, ComposerDraft>;
};

/** Restores the drafts, and returns the place. */
export function recall(remembered: unknown): Pick<Memory, "project" | "sessionId"> {
  const memory = remembered as Memory | null;
  if (memory?.format !== FORMAT) return { project: null, sessionId: null };
  for (const [pane, draft] of Object.entries(memory.drafts)) editDraft(pane, draft);
  return memory;
}

export function keepRemembering() {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let saving = Promise.resolve();

  function save() {
    clearTimeout(timer);
    timer = undefined;
    // One at a time, so that an older state cannot overtake a newer one.
    saving = saving.then(() => {
      const { project, sessionId, drafts } = current().local;
      const kept = Object.entries(drafts).filter(([, draft]) => !isBlank(draft));
      const state: Memory = {
        format: FORMAT,
        project,
        sessionId,
        drafts: Object.fromEntries(kept),
      };
      return attempt(host("page.remember", { state }));
    });
  }

  useApp.subscribe(({ local }, { local: before }) => {
    if (local.project !== before.project || local.sessionId !== before.sessionId) save();
    else if (local.drafts !== before.drafts) timer ??= setTimeout(save, TYPING_PAUSE_MS);
  });
  save();
}
