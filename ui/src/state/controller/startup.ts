/** The app's one event listener, its first load, and the resync after the core restarts. */

import { PROTOCOL_VERSION, Refusal, type Stale, toFailure } from "@/bridge";
import type { AppEvent } from "@/bridge/client";
import type { Services } from "@/bridge/services";
import type { Transport } from "@/bridge/transport";
import { receiveBoardChange, resyncBoard } from "../board";
import { activePane } from "../local";
import { draftOf, isBlank, isBusy, viewOf } from "../selectors";
import { current, dispatch } from "../store";
import { call, claim, connect, host } from "./connection";
import { announce } from "./desktop";
import { editDraft } from "./drafts";
import { receiveUpdate, takeSnapshot } from "./feed";
import { keepRemembering, recall } from "./memory";
import {
  newSession,
  openProject,
  openSession,
  refreshProjects,
  refreshSessions,
} from "./navigation";
import { forgetSession } from "./sessions";
import { refreshProviders, refreshSandbox } from "./settings";
import { inBackground } from "./toasts";

let launch: Promise<Services["page.attach"]["result"]>;

export function start(transport: Transport) {
  connect(transport, onEvent);
  launch = host("page.attach", {});
}

function onEvent(event: AppEvent) {
  switch (event.name) {
    case "session.update":
      receiveUpdate(event.params);
      break;
    case "session.changed":
      announce(current().stored.sessions[event.params.id], event.params);
      dispatch({ type: "sessionChanged", session: event.params });
      break;
    case "session.deleted":
      forgetSession(event.params.session_id);
      break;
    case "app.stale":
      refresh(event.params.topics);
      break;
    case "board.changed":
      receiveBoardChange(event.params);
      break;
    case "core.started":
      void greetCore();
      break;
    case "core.stopped":
      dispatch({ type: "connection", runtime: { core: { state: "down", detail: event.detail } } });
      break;
    default:
      event satisfies never;
  }
}

function refresh(topics: Stale["topics"]) {
  const { project, sessionId } = current().local;
  dispatch({ type: "wentStale", topics });
  if (topics.includes("board")) resyncBoard();
  if (topics.includes("projects")) void inBackground(refreshProjects());
  if (topics.includes("providers")) void inBackground(refreshProviders());
  if (!topics.includes("sessions") || !project) return;
  const before = sessionId && current().stored.sessions[sessionId];
  void inBackground(
    refreshSessions(project).then(() => {
      if (!before || current().local.sessionId !== before.id) return;
      // Another process sends no updates, so what it wrote has to be fetched.
      const after = current().stored.sessions[before.id];
      const changed = after?.updated_at !== before.updated_at || after.state !== before.state;
      const drivenHere = after?.state !== "elsewhere" && isBusy(current(), before.id);
      if ((changed || after?.state === "elsewhere") && !drivenHere) void takeSnapshot(before.id);
    }),
  );
}

export async function greetCore() {
  const isLatest = claim("greeting");
  try {
    const { version, protocol, settings, projects, demo_prompt } = await call("app.hello", {});
    if (protocol !== PROTOCOL_VERSION) throw new Refusal({ code: "version_mismatch", params: {} });
    dispatch({ type: "fetched", stored: { version, settings, projects, demoPrompt: demo_prompt } });
    dispatch({ type: "connection", runtime: { core: { state: "up" }, fatal: null } });
    void inBackground(refreshProviders());
    void inBackground(refreshSandbox());
    if (current().runtime.ready) return resync();
    await openFirstScreen();
    if (!isLatest()) return;
    dispatch({ type: "connection", runtime: { ready: true } });
    keepRemembering();
  } catch (error) {
    const fatal = toFailure(error);
    if (fatal.code === "core_stopped") return;
    dispatch({ type: "connection", runtime: { core: { state: "up" }, fatal } });
  }
}

function resync() {
  refresh(["runs", "integrations", "board"]);
  const { project, sessionId } = current().local;
  if (project) void inBackground(refreshSessions(project));
  if (sessionId) void takeSnapshot(sessionId);
}

async function openFirstScreen() {
  const { folder, remembered } = await launch;
  const place = recall(remembered);
  if (folder) await inBackground(openProject(folder));
  const { projects, demoPrompt } = current().stored;
  if (!current().local.project) {
    const known = projects.find(({ path }) => path === place.project) ?? projects[0];
    newSession(known?.path ?? null);
  }
  const { project } = current().local;
  if (project && project === place.project && place.sessionId) {
    await openSession({ id: place.sessionId, project });
    const { syncFailure } = viewOf(current(), place.sessionId);
    if (syncFailure?.code === "session_not_found") forgetSession(place.sessionId);
  }
  const pane = activePane(current().local);
  if (demoPrompt && !current().local.sessionId && isBlank(draftOf(current(), pane))) {
    editDraft(pane, { text: demoPrompt });
  }
}
