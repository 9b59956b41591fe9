/** MCP servers and external agents. The core says when either list has changed. */

import type { ExternalAgent, McpEntry } from "@/bridge";
import { call } from "./controller/connection";
import { useQuery } from "./hooks";
import { useApp } from "./store";

/** The revision is an argument only so that a new one loads again. */
const listMcp = (project: string | null, start: boolean, _revision?: number) =>
  call("mcp.list", { project, start });
const listAgents = (_revision?: number) => call("external.list", {});
const useRevision = () => useApp((state) => state.runtime.revisions.integrations);

/** With `start`, the servers start now, and so are ready when the first message is sent. */
export const useMcp = (project: string | null, start: boolean) =>
  useQuery(listMcp, project, start, useRevision());
export const useExternalAgents = () => useQuery(listAgents, useRevision());

export function saveServer(name: string, entry: McpEntry, replaces: string | null) {
  return call("mcp.save", { name, entry, replaces });
}

export function trustProject(project: string, digest: string, trusted: boolean) {
  return call("mcp.trust", { project, digest, trusted });
}

export const removeServer = (name: string) => call("mcp.remove", { name });
export const restartServer = (project: string | null, name: string) =>
  call("mcp.restart", { project, name });
export const saveAgent = (agent: ExternalAgent) => call("external.save", { agent });
export const removeAgent = (id: string) => call("external.remove", { id });
export const checkAgent = (id: string) => call("external.check", { id });
