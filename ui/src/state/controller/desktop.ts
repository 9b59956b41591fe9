/** What reaches beyond the page: links, files, the window's frame and notifications. */

import type { SessionInfo } from "@/bridge";
import { i18next } from "@/lib/i18n";
import { inert } from "@/lib/inert";
import { speaksForSession } from "../board/news";
import { isShown } from "../selectors";
import { current, useApp } from "../store";
import { host } from "./connection";
import { attempt, callAttention, dismissToast } from "./toasts";

export const openLink = (url: string) => attempt(host("link.open", { url }));
export const revealFile = (path: string) => attempt(host("file.reveal", { path }));

export function describeWindow(title: string, background: string) {
  const labels = i18next.t("native", { returnObjects: true });
  // Only looks depend on it, and a full disk is reported where it matters.
  host("window.describe", { title, background, labels }).catch(console.warn);
}

const anyAtWork = (sessions: Record<string, SessionInfo>) =>
  Object.values(sessions).some(({ state }) => state === "running" || state === "waiting");

/** The window asks before it closes on a turn. */
export function guardClosing() {
  useApp.subscribe(({ stored }, { stored: before }) => {
    if (stored.sessions === before.sessions) return;
    const busy = anyAtWork(stored.sessions);
    if (busy !== anyAtWork(before.sessions)) host("window.guard", { busy }).catch(console.warn);
  });
}

function news(before: SessionInfo | undefined, after: SessionInfo) {
  if (after.state === "waiting") return before?.state === "waiting" ? null : "waiting";
  const wasWorking = before?.state === "running" || before?.state === "waiting";
  if (!wasWorking || after.state !== "idle") return null;
  return after.outcome === "completed" || after.outcome === "failed" ? after.outcome : null;
}

/** Tells the user about a turn that ended or needs an answer out of sight. */
export function announce(before: SessionInfo | undefined, session: SessionInfo) {
  // A sub-agent's questions and reports reach the user through its lead.
  if (session.parent) return;
  if (before?.state === "waiting" && session.state !== "waiting") dismissToast(session.id);
  const kind = news(before, session);
  if (!kind || (kind !== "waiting" && speaksForSession(session.id))) return;
  const words = { title: inert(session.title), body: i18next.t(`notify.${kind}`) };
  callAttention(session.id, words, isShown(current(), session.id));
}
