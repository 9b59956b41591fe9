import { Folder, FolderOpen, FolderX, Search, SquareKanban, SquarePen, X } from "lucide-react";
import { useEffect, useMemo } from "react";
import { useTranslation } from "react-i18next";
import type { Project } from "@/bridge";
import { Loading } from "@/components/Feedback";
import { MenuItem } from "@/components/Menu";
import { VirtualList } from "@/components/VirtualList";
import { inert } from "@/lib/inert";
import { shortcut } from "@/lib/keys";
import { openBoard } from "@/state/board";
import {
  attempt,
  forgetProject,
  newSession,
  openProject,
  pickProject,
  revealFile,
  showOverlay,
} from "@/state/controller";
import { sessionsOf } from "@/state/selectors";
import { useApp } from "@/state/store";
import { NavHeading, NavItem } from "./NavItem";
import { SessionItem } from "./SessionItem";
import { ProjectsHeading, SettingsItem } from "./SharedNav";

function ProjectItem({ project, active }: { project: Project; active: boolean }) {
  const { t } = useTranslation();
  const waiting = useApp(({ stored }) =>
    Object.values(stored.sessions).some(
      (each) => each.project === project.path && each.state === "waiting",
    ),
  );
  const Icon = project.exists ? (active ? FolderOpen : Folder) : FolderX;
  const items = (
    <>
      {project.exists && (
        <MenuItem icon={FolderOpen} onSelect={() => revealFile(project.path)}>
          {t("common.reveal")}
        </MenuItem>
      )}
      <MenuItem icon={X} onSelect={() => attempt(forgetProject(project.path))}>
        {t("sidebar.forget")}
      </MenuItem>
    </>
  );
  return (
    <NavItem
      mark={<Icon className={active ? "text-clay" : undefined} />}
      title={project.exists ? project.path : t("errors.folder_missing", { path: project.path })}
      aria-current={active || undefined}
      className={active ? "font-medium text-ink" : undefined}
      // The sessions of a folder that is gone can still be read.
      onClick={() =>
        project.exists ? attempt(openProject(project.path)) : newSession(project.path)
      }
      menu={{ label: t("sidebar.actionsFor", { name: project.name }), items }}
    >
      {inert(project.name)}
      {waiting && !active && (
        <span
          role="img"
          aria-label={t("sidebar.state.waiting")}
          className="ml-2 inline-block size-1.5 rounded-full bg-status-warning align-middle"
        />
      )}
    </NavItem>
  );
}

function Sessions({ project }: { project: string }) {
  const { t } = useTranslation();
  const all = useApp((state) => state.stored.sessions);
  const listed = useApp((state) => project in state.stored.listedProjects);
  const selectedId = useApp((state) => state.local.sessionId);
  const sessions = useMemo(() => sessionsOf(all, project), [all, project]);
  // The last part of the first screen to arrive, so start-up is timed to here.
  useEffect(() => {
    if (listed && !performance.getEntriesByName("usable").length) performance.mark("usable");
  }, [listed]);
  if (sessions.length === 0) {
    return listed ? (
      <p className="px-2 py-1 text-ink-muted">{t("sidebar.noSessions")}</p>
    ) : (
      <Loading />
    );
  }
  return (
    <div className="-mx-2 min-h-0 flex-1 overflow-y-auto px-2">
      <VirtualList data={sessions} itemSize={31}>
        {(session) => (
          <div key={session.id} className="pb-px">
            <SessionItem session={session} selected={session.id === selectedId} />
          </div>
        )}
      </VirtualList>
    </div>
  );
}

export function ChatNav() {
  const { t } = useTranslation();
  const projects = useApp((state) => state.stored.projects);
  const active = useApp((state) => state.local.project);
  // By name, so that a project does not move from under the pointer when it is opened.
  const sorted = projects.toSorted((a, b) => a.name.localeCompare(b.name));
  return (
    <>
      {active && (
        <>
          <NavItem mark={<SquarePen />} keys={shortcut("N")} onClick={() => newSession()}>
            {t("sidebar.newSession")}
          </NavItem>
          <NavItem
            mark={<Search />}
            keys={shortcut("F")}
            onClick={() => showOverlay({ kind: "palette", searchOnly: true })}
          >
            {t("sidebar.search")}
          </NavItem>
        </>
      )}
      <NavItem mark={<SquareKanban />} onClick={openBoard}>
        {t("sidebar.board")}
      </NavItem>
      <ProjectsHeading
        label={t("sidebar.openFolder")}
        keys={shortcut("O")}
        onClick={() => attempt(pickProject())}
      />
      <div className="max-h-[26vh] shrink-0 overflow-y-auto">
        {sorted.map((project) => (
          <ProjectItem key={project.path} project={project} active={project.path === active} />
        ))}
        {projects.length === 0 && (
          <p className="px-2 py-1 text-ink-muted">{t("sidebar.noProjects")}</p>
        )}
      </div>
      <div className="flex min-h-0 flex-1 flex-col pb-1">
        {active && (
          <>
            <NavHeading>{t("sidebar.sessions")}</NavHeading>
            <Sessions key={active} project={active} />
          </>
        )}
      </div>
      <SettingsItem />
    </>
  );
}
