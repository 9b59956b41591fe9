/** The app's one event listener, its first load, and the resync after the core restarts. */

import { CommandError, PROTOCOL_VERSION, type Stale, toFailure } from "@/bridge";
import type { AppEvent } from "@/bridge/client";
import type { Services } from "@/bridge/services";
import type { Transport } from "@/bridge/transport";
import { receiveBoardChange, resyncBoard } from "./board";
import { call, claim, connect, hostAtHome } from "./controller/connection";
import { editDraft, keepPromptDrafts } from "./controller/drafts";
import { dropUnwatchedAgents, follow, receiveUpdate, takeSnapshot } from "./controller/feed";
import {
  newSession,
  openProject,
  openSession,
  refreshProjects,
  refreshSessions,
  sessionsListing,
} from "./controller/navigation";
import { persistLocalState, placeAway, restoreLocalState } from "./controller/persistence";
import { forgetSession } from "./controller/sessions";
import { refreshProviders, refreshSandbox } from "./controller/settings";
import { inBackground, isDisconnection, reportFailure } from "./controller/toasts";
import { handShownEventsTo, openLinkTo, watchHidden } from "./links";
import { HOME, paneKey } from "./local";
import { announce } from "./notifications";
import { invalidate, queryClient } from "./queryClient";
import { draftOf, isBlank, viewOf } from "./selectors";
import { current, dispatch, setLocal, useApp } from "./store";
import { terminalReaders } from "./streams";
import { open, returnTo } from "./visits";

let launch: Promise<Services["page.attach"]["result"]>;

export function start(transport: Transport) {
  connect(transport, (event) => {
    if (current().local.machine === HOME || event.name === "opened") onEvent(event);
    else watchHidden(HOME, event);
  });
  handShownEventsTo(onEvent);
  launch = hostAtHome("page.attach", {});
  useApp.subscribe(({ runtime }, before) => {
    // What happened there while another machine was shown has been passed over.
    if (before.runtime.switching && !runtime.switching && runtime.core.state === "up")
      void initialize();
  });
  keepPromptDrafts();
  dropUnwatchedAgents();
}

/** For the machine that is shown. */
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
    case "terminal.output":
      terminalReaders.get(event.params.terminal_id)?.(event.params);
      break;
    case "app.notice": // Only another machine has any.
    case "tunnel.data": // The bridge keeps these.
    case "app.quitting": // The bridge closes the window.
      break;
    case "board.changed":
      receiveBoardChange(event.params);
      break;
    case "opened":
      void inBackground(open(event.opening));
      break;
    case "core.started":
      void initialize();
      break;
    case "core.stopped":
      dispatch({ type: "connection", runtime: { core: { state: "down", detail: event.detail } } });
      break;
    default:
      event satisfies never;
  }
}

/** Another client may have changed them. */
async function refreshSettings() {
  const { settings } = await call("app.hello", {});
  dispatch({ type: "fetched", stored: { settings } });
}

function refresh(topics: Stale["topics"]) {
  const { project } = current().local;
  for (const topic of topics) void invalidate(topic);
  if (topics.includes("board")) resyncBoard();
  if (topics.includes("projects")) void inBackground(refreshProjects());
  if (topics.includes("settings")) void inBackground(refreshSettings());
  if (topics.includes("providers")) void inBackground(refreshProviders());
  if (topics.includes("sessions") && project) void inBackground(refreshSessions(project));
}

export async function initialize() {
  const isLatest = claim("greeting");
  try {
    const { version, protocol, settings, projects, demo_prompt } = await call("app.hello", {});
    if (protocol !== PROTOCOL_VERSION)
      throw new CommandError({ code: "version_mismatch", params: {} });
    dispatch({ type: "fetched", stored: { version, settings, projects, demoPrompt: demo_prompt } });
    dispatch({ type: "connection", runtime: { core: { state: "up" }, fatal: null } });
    void inBackground(refreshProviders());
    const wasReady = current().runtime.ready;
    if (!wasReady) await openFirstScreen();
    if (wasReady) return resync();
    if (!isLatest()) return;
    dispatch({ type: "connection", runtime: { ready: true } });
    persistLocalState();
    void inBackground(reachMachines());
  } catch (error) {
    const fatal = toFailure(error);
    if (isDisconnection(fatal)) return;
    // The way back to this computer has to stay on screen.
    if (current().local.machine !== HOME) return reportFailure(error);
    dispatch({ type: "connection", runtime: { core: { state: "up" }, fatal } });
  }
}

async function reachMachines() {
  const { opening, remembered } = await launch;
  const away = placeAway(remembered);
  if (opening && typeof opening !== "string") void inBackground(open(opening));
  else if (away && !opening) void returnTo(away.machine, away.place);
  await Promise.all((await hostAtHome("machine.list", {})).map(openLinkTo));
}

/** What would compete with the first screen: trying the sandbox takes several processes. */
export const finishStartup = () => inBackground(refreshSandbox());

function resync() {
  void finishStartup();
  refresh(["runs", "integrations", "board", "inbox", "sessions", "files", "terminals", "rooms"]);
  void queryClient.refetchQueries({ predicate: ({ state }) => state.status === "error" });
  const { sessionId, agentId } = current().local;
  for (const id of [sessionId, agentId]) if (id) void takeSnapshot(id);
}

/** The session may have been deleted while the window was closed. */
async function reopen(id: string | null, open: (id: string) => Promise<void>) {
  if (!id) return;
  await open(id);
  if (viewOf(current(), id).syncFailure?.code === "session_not_found") forgetSession(id);
}

async function openFirstScreen() {
  const { opening, remembered } = await launch;
  const folder = typeof opening === "string" ? opening : null;
  const restored = restoreLocalState(remembered);
  const onBoard = restored.mode === "board";
  setLocal(onBoard && !folder ? restored : { board: restored.board });
  if (onBoard && !folder) return reopen(restored.sessionId, follow);

  const place = onBoard ? restored.board.parked : restored;
  if (folder) await inBackground(openProject(folder));
  const { projects, demoPrompt } = current().stored;
  if (!current().local.project) {
    const known = projects.find(({ path }) => path === place.project) ?? projects[0];
    newSession(known?.path ?? null);
  }
  const { project } = current().local;
  if (project && project === place.project) {
    await reopen(place.sessionId, (id) => openSession({ id, project }));
  }
  await sessionsListing; // Or the screen would be drawn twice.
  const pane = paneKey(current().local);
  if (demoPrompt && !current().local.sessionId && isBlank(draftOf(current(), pane))) {
    editDraft(pane, { text: demoPrompt });
  }
}
