/** The projects, each above its sessions: all of the active one's, and the others' that work. */

import { Folder, FolderOpen, FolderSearch, FolderX, X } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Project, SessionInfo } from "@/bridge";
import { Loading } from "@/components/Feedback";
import { MenuItem } from "@/components/Menu";
import { type ListHandle, VirtualList } from "@/components/VirtualList";
import { afterPaint } from "@/lib/afterPaint";
import { inert } from "@/lib/inert";
import {
  attempt,
  forgetProject,
  leaveInbox,
  locateProject,
  newSession,
  openProject,
  pickProject,
  revealFile,
  showMachine,
  showOverlay,
} from "@/state/controller";
import { useProjectsOf } from "@/state/hooks";
import { isOpen, openItem, type PlacedItem, useInboxItems } from "@/state/inbox";
import { HOME } from "@/state/local";
import { useMachines } from "@/state/machines";
import { projectLabel, sessionsOf } from "@/state/selectors";
import { useApp } from "@/state/store";
import { MachineHeading } from "./MachineHeading";
import { NavItem } from "./NavItem";
import { SessionItem, StateMark } from "./SessionItem";

/** More would push the projects below out of sight. */
const FIRST_SESSIONS = 12;

type Row = { key: string } & (
  | { kind: "project"; project: Project; working: number }
  | { kind: "session"; session: SessionInfo }
  | { kind: "working"; item: PlacedItem }
  | { kind: "machine"; machine: string }
  | { kind: "elsewhere"; machine: string; project: Project }
  | { kind: "more" | "none" }
);

function ProjectItem({ project, working }: { project: Project; working: number }) {
  const { t } = useTranslation();
  const { path, exists } = project;
  const active = useApp(({ local }) => local.project === path);
  const label = useApp(({ stored }) => projectLabel(stored.projects, path));
  const isHome = useApp(({ local }) => local.machine === HOME);
  const Icon = exists ? (active ? FolderOpen : Folder) : FolderX;

  function open() {
    if (active) leaveInbox();
    else if (exists) void attempt(openProject(path));
    // The sessions of a folder that is gone can still be read.
    else newSession(path);
  }

  function forget() {
    if (working > 0) showOverlay({ kind: "forget", project: path, working });
    else void attempt(forgetProject(path));
  }

  const items = (
    <>
      {exists && isHome && (
        <MenuItem icon={FolderOpen} onSelect={() => revealFile(path)}>
          {t("common.reveal")}
        </MenuItem>
      )}
      {!exists && (
        <MenuItem icon={FolderSearch} onSelect={() => attempt(locateProject(path))}>
          {t("board.locate")}
        </MenuItem>
      )}
      <MenuItem icon={X} onSelect={forget}>
        {t("sidebar.forget")}
      </MenuItem>
    </>
  );
  return (
    <NavItem
      mark={<Icon className={active ? "text-clay" : undefined} />}
      title={exists ? path : t("errors.folder_missing", { path })}
      aria-current={active || undefined}
      className={active ? "font-medium text-ink" : undefined}
      onClick={open}
      menu={{ label: t("sidebar.actionsFor", { name: label }), items }}
    >
      {inert(label)}
    </NavItem>
  );
}

/** A project of a machine that is not shown. */
function ElsewhereItem({
  machine,
  project: { path, exists },
}: {
  machine: string;
  project: Project;
}) {
  const label = projectLabel(useProjectsOf(machine), path);
  return (
    <NavItem
      mark={exists ? <Folder /> : <FolderX />}
      title={inert(path)}
      onClick={() => showMachine(machine, () => newSession(path))}
    >
      {inert(label)}
    </NavItem>
  );
}

// By name, so that a project does not move from under the pointer when it is opened.
const byName = (projects: Project[]) =>
  projects.toSorted((a, b) => a.name.localeCompare(b.name) || a.path.localeCompare(b.path));

function WorkingItem({ item }: { item: PlacedItem }) {
  const { title, state } = item;
  const status = state === "asking" ? "waiting" : state === "waiting" ? "paused" : "running";
  return (
    <NavItem
      mark={<StateMark state={status} />}
      title={inert(title)}
      onClick={() => openItem(item)}
    >
      {inert(title)}
    </NavItem>
  );
}

export function ProjectTree() {
  const { t } = useTranslation();
  const projects = useApp(({ stored }) => stored.projects);
  const all = useApp(({ stored }) => stored.sessions);
  const active = useApp(({ local }) => local.project);
  const selectedId = useApp(({ local }) => (local.inbox ? null : local.sessionId));
  const listed = useApp(({ stored }) => active !== null && active in stored.listedProjects);
  const turns = useInboxItems().filter((item) => isOpen(item) && !item.task_id);
  const machine = useApp(({ local }) => local.machine);
  const others = useMachines(({ list }) => list);
  const parked = useMachines((all) => all.parked);
  const sessions = useMemo(() => sessionsOf(all, active), [all, active]);
  const [expanded, setExpanded] = useState<string | null>(null);
  // Start-up is timed to the end of the frame that first draws the sessions.
  useEffect(() => {
    if (!listed || performance.getEntriesByName("usable").length > 0) return;
    afterPaint(() => performance.mark("usable"));
  }, [listed]);

  function activeRows(whole: boolean): Row[] {
    const shown = sessions.filter(
      ({ id, state }, index) =>
        whole || index < FIRST_SESSIONS || id === selectedId || state !== "idle",
    );
    const rows = shown.map((session): Row => ({ kind: "session", key: session.id, session }));
    if (shown.length < sessions.length) rows.push({ kind: "more", key: "more" });
    return rows.length > 0 ? rows : [{ kind: "none", key: "none" }];
  }

  // A session may be open in a folder that was taken off the list.
  const unlisted =
    active && !projects.some(({ path }) => path === active)
      ? [{ path: active, name: "", exists: true }]
      : [];
  const workingIn = (on: string, path: string) =>
    turns
      .filter((item) => item.machine === on && item.project === path)
      .map((item): Row => ({ kind: "working", key: item.id, item }));
  const sorted = [...byName(projects), ...unlisted];
  const isLast = (others.at(-1)?.id ?? HOME) === machine;
  const shownRows = sorted.flatMap((project, index): Row[] => {
    const working = workingIn(machine, project.path);
    const below =
      project.path === active
        ? activeRows(expanded === active || (isLast && index === sorted.length - 1))
        : working;
    return [{ kind: "project", key: project.path, project, working: working.length }, ...below];
  });
  const parkedRows = (on: string) =>
    byName(parked[on]?.stored.projects ?? []).flatMap((project): Row[] => [
      { kind: "elsewhere", key: `${on} ${project.path}`, machine: on, project },
      ...workingIn(on, project.path),
    ]);
  const rows =
    others.length === 0
      ? shownRows
      : [HOME, ...others.map(({ id }) => id)].flatMap((on): Row[] => [
          { kind: "machine", key: `machine ${on}`, machine: on },
          ...(on === machine ? shownRows : parkedRows(on)),
        ]);

  // Once for each opening, so that the list stays where the user scrolls it.
  const list = useRef<ListHandle>(null);
  const revealed = useRef("");
  useEffect(() => {
    const opening = `${unlisted.length} ${active}`;
    const index = rows.findLastIndex(
      ({ kind, key }) => key === (kind === "project" ? active : kind === "session" && selectedId),
    );
    if (index < 0 || revealed.current === opening) return;
    revealed.current = opening;
    list.current?.scrollToIndex(index, { align: "nearest" });
  });

  function content(row: Row): ReactNode {
    switch (row.kind) {
      case "project":
        return <ProjectItem project={row.project} working={row.working} />;
      case "machine":
        return (
          <MachineHeading
            machine={row.machine}
            label={t("sidebar.openFolder")}
            onAdd={pickProject}
          />
        );
      case "elsewhere":
        return <ElsewhereItem machine={row.machine} project={row.project} />;
      case "session": {
        const { session } = row;
        const paused = turns.some(
          (item) => item.session_id === session.id && item.state === "waiting",
        );
        return (
          <SessionItem session={session} selected={session.id === selectedId} paused={paused} />
        );
      }
      case "working":
        return <WorkingItem item={row.item} />;
      case "more":
        return (
          <NavItem mark={null} className="text-ink-muted" onClick={() => setExpanded(active)}>
            {t("common.showAll")}
          </NavItem>
        );
      case "none":
        return listed ? (
          <p className="py-1 pl-7.5 text-ink-muted">{t("sidebar.noSessions")}</p>
        ) : (
          <Loading />
        );
    }
  }

  return (
    <div className="-mx-2 mb-1 min-h-0 flex-1 overflow-y-auto px-2">
      {rows.length === 0 && <p className="px-2 py-1 text-ink-muted">{t("sidebar.noProjects")}</p>}
      <VirtualList ref={list} data={rows} itemSize={31}>
        {(row) => (
          <div
            key={row.key}
            data-nav={row.kind}
            className={
              ["project", "machine", "elsewhere"].includes(row.kind) ? "pb-px" : "pb-px pl-2.5"
            }
          >
            {content(row)}
          </div>
        )}
      </VirtualList>
    </div>
  );
}
