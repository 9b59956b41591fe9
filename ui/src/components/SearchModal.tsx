import { Search } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { CENTRED, Modal, ModalTitle } from "./Dialog";
import { type Option, OptionList, useOptionList } from "./OptionList";

type Props = {
  title: string;
  text: string;
  options: Option[];
  onType(text: string): void;
  onClose(): void;
  children?: ReactNode;
};

/** A search field over a list of options. `children` stand below the list. */
export function SearchModal({ title, text, options, onType, onClose, children }: Props) {
  const { t } = useTranslation();
  const list = useOptionList(options, text);
  return (
    <Modal onClose={onClose} className={`${CENTRED} max-w-xl`}>
      <ModalTitle className="sr-only">{title}</ModalTitle>
      <div className="flex shrink-0 items-center gap-2.5 border-b px-3.5">
        <Search className="size-4 text-ink-muted" />
        <input
          data-autofocus
          role="combobox"
          aria-expanded={options.length > 0}
          aria-label={title}
          placeholder={title}
          spellCheck={false}
          maxLength={200}
          value={text}
          {...list.inputProps}
          onChange={(event) => onType(event.target.value)}
          onKeyDown={(event) => list.handleKey(event)}
          className="h-11.5 flex-1 bg-transparent text-base outline-none"
        />
      </div>
      <OptionList list={list} label={t("palette.results")} />
      {children}
    </Modal>
  );
}
