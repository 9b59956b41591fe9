import { CircleAlert, Info, Loader, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { cx } from "@/lib/cx";

export function Spinner() {
  return <Loader className="animate-spin text-ink-muted" />;
}

/** Appears only after a moment, so that a quick load does not flash. */
export function Loading({ label }: { label?: string }) {
  const { t } = useTranslation();
  return (
    <div
      role="status"
      className="flex flex-1 animate-late items-center justify-center gap-2 py-10 text-ink-muted"
    >
      <Spinner />
      {label ?? t("common.loading")}
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="mx-auto flex max-w-md flex-col items-center gap-1 px-4 py-9 text-center">
      <props.icon className="mb-1.5 size-5 text-ink-muted" />
      <p className="font-medium">{props.title}</p>
      <div className="text-ink-muted">{props.children}</div>
    </div>
  );
}

const TONES = {
  info: { icon: Info, frame: "bg-paper-sunken", mark: "text-ink-muted" },
  warning: {
    icon: TriangleAlert,
    frame: "border-status-warning/25 bg-status-warning-soft",
    mark: "text-status-warning",
  },
  danger: {
    icon: CircleAlert,
    frame: "border-status-danger/25 bg-status-danger-soft",
    mark: "text-status-danger",
  },
};

export function Notice(props: {
  tone: keyof typeof TONES;
  actions?: ReactNode;
  children: ReactNode;
}) {
  const { icon: Icon, frame, mark } = TONES[props.tone];
  return (
    <div
      role={props.tone === "danger" ? "alert" : "status"}
      className={cx("flex items-start gap-2.5 rounded-lg border px-3 py-2 text-ink text-sm", frame)}
    >
      <Icon className={cx("mt-1.25", mark)} />
      <div className="wrap-anywhere min-w-0 flex-1 py-0.5">{props.children}</div>
      {props.actions && <div className="flex shrink-0 gap-1.5">{props.actions}</div>}
    </div>
  );
}

export function Logo({ className }: { className: string }) {
  return (
    <svg viewBox="6 4 20 24" aria-hidden className={cx("shrink-0 text-clay", className)}>
      <path
        d="M10.5 7.5a7.5 7.5 0 1 0 11 0M16 20.5V26"
        fill="none"
        stroke="currentColor"
        strokeWidth="2.6"
        strokeLinecap="round"
      />
      <circle cx="16" cy="12.5" r="2.6" fill="currentColor" />
    </svg>
  );
}
