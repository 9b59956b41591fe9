import type {
  Entry,
  Plan,
  Project,
  Provider,
  SandboxStatus,
  SessionInfo,
  Settings,
} from "@/bridge";

/** A window onto a session's journal. With `moreAfter`, it does not reach the live end. */
export type History = {
  entries: Entry[];
  moreBefore: boolean;
  moreAfter: boolean;
  plan: Plan | null;
  undone: ReadonlySet<string>;
};

/** Copies of what the core holds. Null means not fetched yet. */
export type Stored = {
  version: string;
  demoPrompt: string | null;
  settings: Settings | null;
  projects: Project[];
  providers: Provider[] | null;
  sandbox: SandboxStatus | null;
  sessions: Record<string, SessionInfo>;
  listedProjects: Record<string, true>;
  histories: Record<string, History>;
};

export const EMPTY_HISTORY: History = {
  entries: [],
  moreBefore: false,
  moreAfter: false,
  plan: null,
  undone: new Set(),
};

export const INITIAL_STORED: Stored = {
  version: "",
  demoPrompt: null,
  settings: null,
  projects: [],
  providers: null,
  sandbox: null,
  sessions: {},
  listedProjects: {},
  histories: {},
};
