import { ExternalAgents } from "./ExternalAgents";
import { McpServers } from "./McpServers";

export function ToolsSettings() {
  return (
    <div className="space-y-9">
      <McpServers />
      <ExternalAgents />
    </div>
  );
}
