import { useTranslation } from "react-i18next";
import type { Run, RunStatus } from "@/bridge";
import { type Format, isTimeZone, roundDown, spaced } from "@/lib/format";
import { i18next } from "@/lib/i18n";
import { useFormat } from "../hooks";
import { useApp } from "../store";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

type Charged = Pick<Run, "status" | "cost" | "cost_is_partial">;

export function createRunFormat(locale: string, zone: string | null) {
  const timeZone = zone && isTimeZone(zone) ? zone : undefined;
  const days = new Intl.DateTimeFormat(locale, { dateStyle: "full", timeZone });
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto", style: "short" });
  const percent = new Intl.NumberFormat(locale, { style: "percent", roundingMode: "floor" });
  const cents = new Intl.NumberFormat(locale, {
    style: "currency",
    currency: "USD",
    minimumFractionDigits: 4,
  });
  return {
    day: (at: number) => days.format(at),
    percent: (share: number) => percent.format(share),
    /** One call often costs less than a cent. */
    smallCost({ status, cost, cost_is_partial: partial }: Charged) {
      if (cost !== null)
        return partial ? `≥${cents.format(roundDown(cost, 4))}` : cents.format(cost);
      return partial && status !== "running" && i18next.t("runs.costUnknown", { lng: locale });
    },
    /** Found by search, since a day is not always 24 hours long and may have no midnight. */
    dayStart(at: number) {
      const day = days.format(at);
      let [before, within] = [Math.floor(at) - 2 * DAY, Math.floor(at)];
      while (within - before > 1) {
        const middle = Math.floor((before + within) / 2);
        if (days.format(middle) === day) within = middle;
        else before = middle;
      }
      return within;
    },
    ago(ms: number) {
      if (ms < MINUTE) return i18next.t("runs.justNow", { lng: locale });
      if (ms < HOUR) return spaced(relative.format(-Math.floor(ms / MINUTE), "minute"));
      if (ms < 2 * DAY) return spaced(relative.format(-Math.floor(ms / HOUR), "hour"));
      return spaced(relative.format(-Math.floor(ms / DAY), "day"));
    },
  };
}

/** Of what a crash cut short, only the time until its last record is known. */
export const atLeast = ({ status }: { status: RunStatus }) => (status === "interrupted" ? "≥" : "");

type RunFormat = Format & ReturnType<typeof createRunFormat>;

const extended = new WeakMap<Format, RunFormat>();

export function useRunFormat(): RunFormat {
  const { language } = useTranslation().i18n;
  const zone = useApp((state) => state.stored.settings?.time_zone ?? null);
  const base = useFormat();
  const format = extended.get(base) ?? { ...base, ...createRunFormat(language, zone) };
  extended.set(base, format);
  return format;
}
