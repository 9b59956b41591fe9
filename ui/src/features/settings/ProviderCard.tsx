import { CircleCheck } from "lucide-react";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Model, Provider } from "@/bridge";
import { Button } from "@/components/Button";
import { Dialog } from "@/components/Dialog";
import { Spinner } from "@/components/Feedback";
import { Badge, Field } from "@/components/Field";
import { useLineLimit } from "@/components/Fold";
import { FailureNotice } from "@/features/shell/Failures";
import { inert } from "@/lib/inert";
import { adoptModel, checkProvider, removeProvider, saveProvider } from "@/state/controller";
import { useAction, useFormat } from "@/state/hooks";

function ModelList({ models, whenEmpty }: { models: Model[]; whenEmpty: string }) {
  const { t } = useTranslation();
  const format = useFormat();
  const [limit, more] = useLineLimit(models.length, 8);
  if (models.length === 0) return <p className="px-4 py-3 text-ink-muted">{whenEmpty}</p>;
  return (
    <div className="py-2">
      <ul aria-label={t("settings.models.title")}>
        {models.slice(0, limit).map((model) => (
          <li key={model.id} className="flex h-7.5 items-center gap-2 px-4">
            <span className="truncate">{inert(model.name)}</span>
            <span className="flex-1 truncate font-mono text-ink-muted text-xs">
              {model.id !== model.name && inert(model.id)}
            </span>
            {model.thinking && <Badge>{t("conversation.reasoning")}</Badge>}
            {model.images && <Badge>{t("settings.models.images")}</Badge>}
            {model.context_window && (
              <span className="shrink-0 text-ink-muted text-xs tabular-nums">
                {t("settings.models.window", { tokens: format.tokens(model.context_window) })}
              </span>
            )}
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}

export function ProviderCard({ provider, isNew }: { provider: Provider; isNew: boolean }) {
  const { t } = useTranslation();
  const { id, name, wire, key_source } = provider;
  const [typedAddress, setAddress] = useState<string | null>(null);
  const address = typedAddress ?? provider.base_url;
  const [key, setKey] = useState("");
  const [connected, setConnected] = useState(false);
  const [removing, setRemoving] = useState(false);
  const { busy, failure, run } = useAction();
  const edited = key.trim() !== "" || address.trim() !== provider.base_url;
  const hasStoredKey = key_source === "keyring" || key_source === "file";
  const builtIn = id === "anthropic";

  async function saveAndTest() {
    setConnected(false);
    if (edited)
      await saveProvider({ id, name, wire, base_url: address.trim(), key: key.trim() || null });
    setKey("");
    setAddress(null);
    await checkProvider(id);
    await adoptModel(id);
    setConnected(true);
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: once, as it is added.
  useEffect(() => void (isNew && run(saveAndTest)), [isNew]);

  async function remove() {
    setRemoving(false);
    setConnected(false);
    await removeProvider(id);
    setAddress(null);
  }

  const removal = t(builtIn ? "settings.models.reset" : "settings.models.remove");
  return (
    <section aria-label={name} className="divide-y rounded-xl border bg-surface">
      <div className="flex h-11 items-center gap-2 pr-2.5 pl-4">
        <h3 className="truncate font-semibold text-base">{inert(name)}</h3>
        {!provider.ready && <Badge>{t("settings.models.needsKey")}</Badge>}
        <span className="flex-1" />
        {(hasStoredKey || (!builtIn && key_source !== "environment")) && (
          <Button small variant="ghost" onClick={() => setRemoving(true)}>
            {removal}
          </Button>
        )}
      </div>
      <form
        className="space-y-3 px-4 py-3.5"
        onSubmit={(event) => {
          event.preventDefault();
          void run(saveAndTest);
        }}
      >
        <div className="grid grid-cols-[repeat(auto-fit,minmax(14rem,1fr))] gap-3">
          <Field
            type="password"
            label={t("settings.models.key")}
            hint={t(`settings.models.keySource.${key_source}`)}
            placeholder={key_source === "none" ? "" : "••••••••••••"}
            value={key}
            onChange={(event) => setKey(event.target.value)}
          />
          <Field
            label={t("settings.models.address")}
            className="font-mono text-xs"
            value={address}
            onChange={(event) => setAddress(event.target.value)}
          />
        </div>
        <div className="flex items-center gap-3">
          <Button type="submit" variant={edited ? "primary" : "secondary"}>
            {t(edited ? "settings.models.saveAndTest" : "settings.models.test")}
          </Button>
          {busy && <Spinner />}
          {connected && !edited && (
            <span role="status" className="flex items-center gap-1.5 text-status-success">
              <CircleCheck />
              {t("settings.models.connected")}
            </span>
          )}
        </div>
        <FailureNotice failure={failure} />
      </form>
      <ModelList
        models={provider.models}
        whenEmpty={t(connected ? "settings.models.noList" : "settings.models.noModels", { id })}
      />
      {removing && (
        <Dialog
          danger
          title={`${removal} · ${inert(name)}`}
          confirm={removal}
          disabled={busy}
          onClose={() => setRemoving(false)}
          onConfirm={() => run(remove)}
        >
          <p>{t("settings.models.removeBody")}</p>
        </Dialog>
      )}
    </section>
  );
}
