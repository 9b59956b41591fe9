import {
  FilePen,
  FilePlus,
  FileSearch,
  FileText,
  FolderTree,
  type LucideIcon,
  MessageCircleQuestion,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-react";

export type ToolName =
  "read" | "list" | "glob" | "grep" | "edit" | "write" | "bash" | "job" | "ask_user";

export type ToolLook = {
  /** Its words are under `tools.<name>` in i18n/. An unknown tool shows its own name. */
  name: ToolName | null;
  icon: LucideIcon;
  frame: "reading" | "writing";
  open: boolean;
  /** The argument that says what a call is about. */
  subject?: "path" | "pattern" | "command" | "id";
};

const TOOLS: ToolLook[] = [
  { name: "read", icon: FileText, frame: "reading", open: false, subject: "path" },
  { name: "list", icon: FolderTree, frame: "reading", open: false, subject: "path" },
  { name: "glob", icon: FileSearch, frame: "reading", open: false, subject: "pattern" },
  { name: "grep", icon: Search, frame: "reading", open: true, subject: "pattern" },
  { name: "edit", icon: FilePen, frame: "writing", open: true, subject: "path" },
  { name: "write", icon: FilePlus, frame: "writing", open: true, subject: "path" },
  { name: "bash", icon: SquareTerminal, frame: "writing", open: true, subject: "command" },
  { name: "job", icon: SquareTerminal, frame: "reading", open: false, subject: "id" },
  { name: "ask_user", icon: MessageCircleQuestion, frame: "reading", open: true },
];
const OTHER: ToolLook = { name: null, icon: Wrench, frame: "reading", open: false };

export function describeTool(name: string): ToolLook {
  return TOOLS.find((tool) => tool.name === name) ?? OTHER;
}
