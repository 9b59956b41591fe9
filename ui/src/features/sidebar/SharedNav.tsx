/** What the workbench's navigation and the board's have in common. */

import { FolderPlus, Settings } from "lucide-react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/components/Button";
import { shortcut } from "@/lib/keys";
import { openSettings } from "@/state/controller";
import { NavHeading, NavItem } from "./NavItem";

/** Takes the props of its button, which adds a project. */
export function ProjectsHeading(button: { label: string; keys?: string; onClick(): void }) {
  const { t } = useTranslation();
  return (
    <NavHeading action={<IconButton small icon={FolderPlus} {...button} />}>
      {t("sidebar.projects")}
    </NavHeading>
  );
}

export function SettingsItem() {
  const { t } = useTranslation();
  return (
    <NavItem mark={<Settings />} keys={shortcut(",")} onClick={() => openSettings("models")}>
      {t("settings.title")}
    </NavItem>
  );
}
