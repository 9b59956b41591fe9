import { useTranslation } from "react-i18next";
import type { ChangedFile } from "@/bridge";
import { Badge, Tick } from "@/components/Field";
import { VirtualList } from "@/components/VirtualList";
import { FileLabel } from "./FileLabel";
import { visible } from "./files";

type Props = { files: ChangedFile[]; kept: string[]; onChange(kept: string[]): void };

/** The files that are about to go back. Those in `kept` were left out by the user. */
export function FilePicker({ files, kept, onChange }: Props) {
  const { t } = useTranslation();
  const shown = visible(files);
  return (
    <>
      {shown.some((file) => file.by_command) && <p>{t("changes.commandWarning")}</p>}
      <div className="max-h-56 overflow-y-auto rounded-lg border px-3 py-1">
        <VirtualList data={shown} itemSize={28} ssrCount={Math.min(shown.length, 8)}>
          {(file) => (
            <Tick
              key={file.path}
              checked={!kept.includes(file.path)}
              onChange={({ target }) =>
                onChange(
                  target.checked ? kept.filter((path) => path !== file.path) : [...kept, file.path],
                )
              }
            >
              <FileLabel file={file} />
              <span className="flex-1" />
              {file.by_command && <Badge>{t("changes.byCommand")}</Badge>}
            </Tick>
          )}
        </VirtualList>
      </div>
    </>
  );
}
