type Service<Params, Result = null> = { params: Params; result: Result };
type Nothing = Record<string, never>;

/** What only the host can do. The other side is bridge/oarlock_bridge/host.py. */
export type Services = {
  "core.send": Service<{ generation: number; frames: string[] }>;
  "page.attach": Service<Nothing, { folder: string | null; remembered: unknown }>;
  "page.remember": Service<{ state: unknown }>;
  "window.describe": Service<{ title: string; background: string; labels: Record<string, string> }>;
  "window.guard": Service<{ busy: boolean }>;
  "folder.pick": Service<Nothing, string | null>;
  "file.save": Service<{ name: string; text: string }, string | null>;
  "file.reveal": Service<{ path: string }>;
  "link.open": Service<{ url: string }>;
  notify: Service<{ title: string; body: string }>;
};
