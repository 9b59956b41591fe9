import { Plus } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Preset } from "@/bridge";
import { Button } from "@/components/Button";
import { Dialog } from "@/components/Dialog";
import { Loading } from "@/components/Feedback";
import { Field } from "@/components/Field";
import { Menu, MenuItem } from "@/components/Menu";
import { FailureNotice } from "@/features/shell/Failures";
import { attempt, checkProvider, queries, saveProvider } from "@/state/controller";
import { useAction, useQuery } from "@/state/hooks";
import { useApp } from "@/state/store";
import { ProviderCard } from "./ProviderCard";

const CUSTOM: Preset = { id: "", name: "", wire: "anthropic", base_url: "" };

/** The id prefixes the provider's models, so it is short, plain and not yet taken. */
function freeId(name: string, taken: string[]): string {
  const base =
    name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? "custom";
  let id = base;
  for (let count = 2; taken.includes(id); count++) id = `${base}-${count}`;
  return id;
}

function AddDialog({
  preset,
  taken,
  onClose,
}: {
  preset: Preset;
  taken: string[];
  onClose(): void;
}) {
  const { t } = useTranslation();
  const [fields, setFields] = useState({ name: preset.name, base_url: preset.base_url, key: "" });
  const { busy, failure, run } = useAction();
  const bind = (field: keyof typeof fields) => ({
    value: fields[field],
    onChange: (event: { target: { value: string } }) =>
      setFields({ ...fields, [field]: event.target.value }),
  });
  const [name, base_url] = [fields.name.trim(), fields.base_url.trim()];

  async function add() {
    const id = preset.id || freeId(name, taken);
    await saveProvider({ id, name, wire: preset.wire, base_url, key: fields.key.trim() || null });
    onClose();
    await attempt(checkProvider(id));
  }

  return (
    <Dialog
      title={t("settings.models.add")}
      confirm={t("settings.models.saveAndTest")}
      disabled={busy || !name || !base_url}
      onClose={onClose}
      onConfirm={() => run(add)}
    >
      <Field
        data-autofocus={!preset.id || undefined}
        label={t("settings.models.name")}
        {...bind("name")}
      />
      <Field
        label={t("settings.models.address")}
        hint={t("settings.models.addressHint")}
        className="font-mono text-xs"
        {...bind("base_url")}
      />
      <Field
        data-autofocus
        type="password"
        label={t("settings.models.key")}
        hint={t("settings.models.keyOptional")}
        {...bind("key")}
      />
      <FailureNotice failure={failure} />
    </Dialog>
  );
}

export function Models() {
  const { t } = useTranslation();
  const providers = useApp((state) => state.stored.providers);
  const presets = useQuery(queries.presets);
  const [adding, setAdding] = useState<Preset | null>(null);
  if (!providers) return <Loading />;
  const taken = providers.map(({ id }) => id);
  return (
    <>
      {providers.map((provider) => (
        <ProviderCard key={provider.id} provider={provider} />
      ))}
      <FailureNotice failure={presets.failure} onRetry={presets.reload} />
      <Menu trigger={<Button icon={Plus}>{t("settings.models.add")}</Button>}>
        {[...(presets.data ?? []).filter(({ id }) => !taken.includes(id)), CUSTOM].map((preset) => (
          <MenuItem key={preset.id} onSelect={() => setAdding(preset)}>
            {preset.name || t("settings.models.custom")}
          </MenuItem>
        ))}
      </Menu>
      {adding && <AddDialog preset={adding} taken={taken} onClose={() => setAdding(null)} />}
    </>
  );
}
