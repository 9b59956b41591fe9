import { createCssVariablesTheme, createHighlighterCore } from "shiki/core";
import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
import { type BundledLanguage, bundledLanguages } from "shiki/langs";
import type { HighlightRequest, Token } from "./highlight";

const ALIASES: Record<string, BundledLanguage> = { h: "c", hpp: "cpp", cc: "cpp", svg: "xml" };

// The WebAssembly engine would need a looser content policy.
const loading = createHighlighterCore({
  themes: [createCssVariablesTheme({ name: "tokens", variablePrefix: "--syntax-" })],
  engine: createJavaScriptRegexEngine({ forgiving: true }),
});

async function tokenize(code: string, language: string): Promise<Token[][] | null> {
  const lang = Object.hasOwn(ALIASES, language) ? ALIASES[language] : language;
  if (!lang || !Object.hasOwn(bundledLanguages, lang)) return null;
  const highlighter = await loading;
  if (!highlighter.getLoadedLanguages().includes(lang)) {
    await highlighter.loadLanguage(bundledLanguages[lang as BundledLanguage]);
  }
  return highlighter
    .codeToTokensBase(code, { lang, theme: "tokens", tokenizeMaxLineLength: 1000 })
    .map((line) => line.map(({ content, color }) => ({ text: content, color })));
}

self.onmessage = async ({ data }: MessageEvent<HighlightRequest>) => {
  const lines = await tokenize(data.code, data.language).catch(() => null);
  self.postMessage({ id: data.id, lines });
};
