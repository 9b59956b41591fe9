import { useState } from "react";
import { useTranslation } from "react-i18next";

export const FILES_PER_STEP = 200;

/** How many of `total` files to draw, and the props of a button for more if any are left. */
export function useFileLimit(total: number, first = FILES_PER_STEP) {
  const { t } = useTranslation();
  const [limit, setLimit] = useState(first);
  const more = total > limit && {
    onClick: () => setLimit(limit + FILES_PER_STEP),
    children: t("changes.moreFiles", { count: Math.min(total - limit, FILES_PER_STEP) }),
  };
  return [limit, more] as const;
}
