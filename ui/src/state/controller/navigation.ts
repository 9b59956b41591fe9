import { type Overlay, paneKey, type SettingsSection } from "../local";
import { draftOf } from "../selectors";
import { current, dispatch, setLocal } from "../store";
import { call, claim } from "./connection";
import { returnToDraft, setDraft } from "./drafts";
import { follow } from "./feed";
import { pickFolder } from "./folders";
import { dismissToast, inBackground } from "./toasts";

/** The listing that the latest move to another project began. It never fails. */
export let sessionsListing: Promise<unknown> = Promise.resolve();

export async function refreshSessions(project: string) {
  const isLatest = claim(`sessions:${project}`);
  const sessions = await call("session.list", { project });
  if (isLatest()) dispatch({ type: "sessionsListed", project, sessions });
}

export async function refreshProjects() {
  const isLatest = claim("projects");
  const projects = await call("project.list", {});
  if (isLatest()) dispatch({ type: "fetched", stored: { projects } });
}

/** A sidebar that floats over a narrow window closes once it has led somewhere. */
const closedFloatingSidebar = () => ({ ...current().local.sidebar, floating: false });

function goTo(project: string | null, sessionId: string | null) {
  claim("navigation");
  const { local } = current();
  setLocal({
    mode: "workbench",
    project,
    sessionId,
    taskId: null,
    agentId: null,
    settings: null,
    inbox: false,
    jump: null,
    newSessionUnrestricted: false,
    sidebar: closedFloatingSidebar(),
  });
  if (project && project !== local.project)
    sessionsListing = inBackground(refreshSessions(project));
}

export function newSession(project = current().local.project) {
  goTo(project, null);
}

export function openSession(session: { id: string; project: string }): Promise<void> {
  goTo(session.project, session.id);
  dismissToast(session.id);
  return follow(session.id);
}

/** Swaps the conversation for a sub-agent's transcript, or with null returns to the lead. */
export async function showAgent(agentId: string | null) {
  setLocal({ agentId, jump: null });
  if (agentId) await follow(agentId);
}

export async function openProject(path: string) {
  const isLatest = claim("navigation");
  const project = await call("project.open", { path });
  const others = current().stored.projects.filter((each) => each.path !== project.path);
  claim("projects");
  dispatch({ type: "fetched", stored: { projects: [project, ...others] } });
  if (isLatest()) newSession(project.path);
}

export async function pickProject() {
  const path = await pickFolder();
  if (path) await openProject(path);
}

/** Asks where a project's folder has gone, and goes on there. */
export async function locateProject(path: string) {
  const to = await pickFolder();
  if (!to) return;
  const project = await call("project.relocate", { path, to });
  const newSessionOf = (folder: string) => paneKey({ project: folder, sessionId: null });
  returnToDraft(newSessionOf(project.path), [draftOf(current(), newSessionOf(path))]);
  setDraft(newSessionOf(path), null);
  await Promise.all([refreshProjects(), refreshSessions(project.path)]);
  const { local } = current();
  if (local.project !== path) return;
  if (local.sessionId) await openSession({ id: local.sessionId, project: project.path });
  else newSession(project.path);
}

export async function forgetProject(path: string) {
  await call("project.forget", { path });
  await refreshProjects();
  const { local, stored } = current();
  if (local.project === path) newSession(stored.projects[0]?.path ?? null);
}

export const openSettings = (settings: SettingsSection | null) =>
  setLocal({ mode: "workbench", settings, inbox: false, sidebar: closedFloatingSidebar() });
export const openInbox = () =>
  setLocal({ inbox: true, settings: null, sidebar: closedFloatingSidebar() });
export const leaveInbox = () => setLocal({ inbox: false });
export const showOverlay = (overlay: Overlay) => setLocal({ overlay });
export const closeOverlay = () => setLocal({ overlay: null });
export const setNarrow = (narrow: boolean) =>
  setLocal({ sidebar: { ...closedFloatingSidebar(), narrow } });
export const finishJump = () => setLocal({ jump: null });

export function toggleSidebar() {
  const { sidebar } = current().local;
  const field = sidebar.narrow ? "floating" : "hidden";
  setLocal({ sidebar: { ...sidebar, [field]: !sidebar[field] } });
}

export function unfold(key: string, open: boolean) {
  setLocal({ unfolded: { ...current().local.unfolded, [key]: open } });
}
