import { refreshProviders, updateSettings } from "./controller";
import { current } from "./store";

/** Someone whose only provider is this one should not start on a model that has no key. */
export async function adoptModel(providerId: string) {
  await refreshProviders();
  const { providers, settings } = current().stored;
  const find = (wanted: string) => providers?.find(({ id }) => id === wanted);
  const inUse = /^(.*?)\//.exec(settings?.model ?? "")?.[1] ?? "anthropic";
  const first = find(providerId)?.models[0];
  if (first && !find(inUse)?.ready) await updateSettings({ model: first.id });
}
