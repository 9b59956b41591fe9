import i18next from "i18next";
import { initReactI18next } from "react-i18next";
import english from "../../../i18n/en-US.json";
import simplified from "../../../i18n/zh-CN.json";
import traditional from "../../../i18n/zh-TW.json";

declare module "i18next" {
  interface CustomTypeOptions {
    resources: { translation: typeof english };
  }
}

export const LOCALES = { "en-US": english, "zh-CN": simplified, "zh-TW": traditional };
export type Locale = keyof typeof LOCALES;

/** Each language under its own name, so that anyone can find theirs. */
export const LOCALE_NAMES: Record<Locale, string> = {
  "en-US": "English",
  "zh-CN": "简体中文",
  "zh-TW": "繁體中文",
};

export function closestLocale(tag: string): Locale {
  if (!/^zh\b/i.test(tag)) return "en-US";
  return /-(hant|tw|hk|mo)\b/i.test(tag) && !/-hans\b/i.test(tag) ? "zh-TW" : "zh-CN";
}

void i18next.use(initReactI18next).init({
  resources: Object.fromEntries(
    Object.entries(LOCALES).map(([locale, translation]) => [locale, { translation }]),
  ),
  lng: closestLocale(globalThis.navigator?.language ?? "en-US"),
  fallbackLng: "en-US",
  initAsync: false,
  // React escapes text itself.
  interpolation: { escapeValue: false },
});

export { i18next };
