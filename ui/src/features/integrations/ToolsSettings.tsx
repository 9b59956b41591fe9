export function ToolsSettings() {
  return null;
}
