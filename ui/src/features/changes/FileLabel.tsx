import { useTranslation } from "react-i18next";
import type { ChangedFile } from "@/bridge";
import { LineCounts } from "@/components/Diff";
import { Badge } from "@/components/Field";
import { Path } from "@/components/Path";

type Props = { file: Pick<ChangedFile, "path" | "kind" | "added" | "removed">; undone?: boolean };

export function FileLabel({ file, undone }: Props) {
  const { t } = useTranslation();
  return (
    <>
      <Path path={file.path} className={undone ? "text-ink-muted line-through" : undefined} />
      {file.kind !== "modified" && <Badge>{t(`changes.kind.${file.kind}`)}</Badge>}
      <LineCounts added={file.added} removed={file.removed} />
    </>
  );
}
