import { File, Sparkles } from "lucide-react";
import { useTranslation } from "react-i18next";
import type { Failure } from "@/bridge";
import type { Option } from "@/components/OptionList";
import { Path } from "@/components/Path";
import { usePane } from "@/features/conversation/pane";
import { useCommands } from "@/features/palette/commands";
import { inert } from "@/lib/inert";
import { editDraft, queries } from "@/state/controller";
import { useQuery } from "@/state/hooks";
import type { Trigger } from "./trigger";

const findFiles = async (project: string, query: string | null) =>
  query === null ? [] : queries.files(project, query);
const findSkills = async (project: string | null) =>
  project === null ? [] : queries.skills(project);

type Suggestions = { options: Option[]; loading: boolean; failure: Failure | null };

export function useSuggestions(
  trigger: Trigger | null,
  mention: (field: "files" | "skills", name: string) => void,
): Suggestions {
  const { t } = useTranslation();
  const { key, project } = usePane();
  const files = useQuery(findFiles, project, trigger?.sigil === "@" ? trigger.query : null);
  const skills = useQuery(findSkills, trigger?.sigil === "$" ? project : null);
  const commands = useCommands();
  const query = trigger?.query.toLowerCase() ?? "";

  if (trigger?.sigil === "@") {
    const options = (files.data ?? []).map((path) => ({
      id: path,
      choose: () => mention("files", path),
      content: (
        <>
          <File className="text-ink-muted" />
          <Path path={path} />
        </>
      ),
    }));
    return { ...files, options };
  }
  if (trigger?.sigil === "$") {
    // A broken skill is listed, so that choosing it explains what is wrong with it.
    const usable = (skills.data ?? []).filter((skill) => skill.enabled || skill.problem);
    const options = usable
      .filter((skill) => skill.name.toLowerCase().includes(query))
      .map(({ name, path, description, problem }) => ({
        id: path,
        choose: () => mention("skills", name),
        content: (
          <>
            <Sparkles className="text-ink-muted" />
            <span className="shrink-0 font-medium">{inert(name)}</span>
            <span className={`truncate ${problem ? "text-status-danger" : "text-ink-muted"}`}>
              {problem ? t("settings.skills.broken") : inert(description)}
            </span>
          </>
        ),
      }));
    return { ...skills, options };
  }
  const options = commands
    .filter(({ slash }) => trigger && slash?.startsWith(query))
    .map(({ id, slash, label, icon: Icon, run }) => ({
      id,
      choose() {
        editDraft(key, { text: "" });
        run();
      },
      content: (
        <>
          <Icon className="text-ink-muted" />
          <span className="w-20 font-mono text-xs">/{slash}</span>
          <span className="truncate text-ink-muted">{label}</span>
        </>
      ),
    }));
  return { options, loading: false, failure: null };
}
