import { useCallback, useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { type Failure, toFailure } from "@/bridge";
import { createFormat, type Format } from "@/lib/format";
import { useApp } from "./store";

const formats = new Map<string, Format>();

/** Numbers and instants in the user's language and time zone. */
export function useFormat(): Format {
  const { language } = useTranslation().i18n;
  const zone = useApp((state) => state.stored.settings?.time_zone ?? null);
  const key = `${language} ${zone}`;
  // Building `Intl` formatters is slow, and every row needs them.
  const format = formats.get(key) ?? createFormat(language, zone);
  formats.set(key, format);
  return format;
}

export type Query<Data> = {
  data: Data | undefined;
  failure: Failure | null;
  loading: boolean;
  reload(): void;
};

/** Data that one screen alone needs. When two loads overlap, the later request wins. */
export function useQuery<Args extends unknown[], Data>(
  load: (...args: Args) => Promise<Data>,
  ...args: Args
): Query<Data> {
  const [attempt, setAttempt] = useState(0);
  const request = JSON.stringify([attempt, args]);
  const [answer, setAnswer] = useState<{ request: string; data?: Data; failure?: Failure }>();
  useEffect(() => {
    let latest = true;
    load(...(JSON.parse(request)[1] as Args)).then(
      (data) => latest && setAnswer({ request, data }),
      (error) => latest && setAnswer({ request, failure: toFailure(error) }),
    );
    return () => {
      latest = false;
    };
  }, [load, request]);
  const loading = answer?.request !== request;
  const reload = useCallback(() => setAttempt((count) => count + 1), []);
  return { data: answer?.data, failure: (!loading && answer?.failure) || null, loading, reload };
}

/** An action whose progress and failure are shown where it was started. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<Failure | null>(null);
  async function run(action: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    setFailure(null);
    try {
      await action();
    } catch (error) {
      setFailure(toFailure(error));
    } finally {
      setBusy(false);
    }
  }
  return { busy, failure, run };
}
