import { type Provider, type SaveProvider, toFailure, type UpdateSettings } from "@/bridge";
import { current, dispatch, setLocal } from "../store";
import { call, claim } from "./connection";

export async function updateSettings(change: UpdateSettings) {
  const settings = await call("settings.update", change);
  dispatch({ type: "fetched", stored: { settings } });
}

export async function refreshProviders() {
  const isLatest = claim("providers");
  const providers = await call("provider.list", {});
  if (isLatest()) dispatch({ type: "fetched", stored: { providers } });
}

export async function refreshSandbox() {
  dispatch({ type: "fetched", stored: { sandbox: await call("sandbox.status", {}) } });
}

export async function checkProvider(id: string) {
  await call("provider.check", { id });
  await refreshProviders();
}

export async function saveProvider(provider: SaveProvider) {
  await call("provider.save", provider);
  await refreshProviders();
}

export async function removeProvider(id: string) {
  await call("provider.remove", { id });
  await refreshProviders();
}

/** First run stays on the key step until a key works, and does not keep one that was rejected. */
export async function connectProvider({ id, name, wire }: Provider, base_url: string, key: string) {
  setLocal({ connecting: true });
  await saveProvider({ id, name, wire, base_url, key });
  try {
    await checkProvider(id);
  } catch (error) {
    if (toFailure(error).code === "key_rejected") {
      await saveProvider({ id, name, wire, base_url, key: "" });
    }
    throw error;
  }
  finishConnecting();
}

export const finishConnecting = () => setLocal({ connecting: false });

/** Someone whose only provider is this one should not start on a model that has no key. */
export async function adoptModel(providerId: string) {
  await refreshProviders();
  const { providers, settings } = current().stored;
  const find = (wanted: string) => providers?.find(({ id }) => id === wanted);
  const inUse = /^(.*?)\//.exec(settings?.model ?? "")?.[1] ?? "anthropic";
  const first = find(providerId)?.models[0];
  if (first && !find(inUse)?.ready) await updateSettings({ model: first.id });
}

let lastSwitch: Promise<unknown> = Promise.resolve();

/** Each switch sends the whole list, so it waits to see what the one before made of it. */
export function switchSkill(name: string, enabled: boolean) {
  async function save() {
    const { settings } = current().stored;
    if (!settings) return;
    const others = settings.disabled_skills.filter((each) => each !== name);
    await updateSettings({ disabled_skills: enabled ? others : [...others, name] });
  }
  lastSwitch = lastSwitch.then(save, save);
  return lastSwitch;
}

export const revokeGrant = (id: number) => call("grant.revoke", { id });
export const cleanStorage = () => call("storage.clean", {});
