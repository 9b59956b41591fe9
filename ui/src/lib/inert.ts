/** Untrusted text, made unable to look like something that it is not. */

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point.
const TERMINAL_ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][\w])/g;
const DECEPTIVE = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const UNSEEN = /(?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

function codePoint(character: string): string {
  const hex = character.codePointAt(0)?.toString(16).toUpperCase() ?? "";
  return `‹U+${hex.padStart(4, "0")}›`;
}

/** For reading: terminal escapes go, and controls that would reorder the text are spelled out. */
export function inert(text: string): string {
  return text.replace(TERMINAL_ESCAPES, "").replace(DECEPTIVE, codePoint);
}

/** For deciding: nothing is removed, and everything invisible is spelled out. */
export function revealed(text: string): string {
  return text.replace(UNSEEN, codePoint);
}

/** A progress bar redraws its line after a carriage return; only its last state is kept. */
export function terminalLines(text: string): string[] {
  const trimmed = inert(text).trimEnd();
  if (!trimmed) return [];
  return trimmed.split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "");
}

export function isWebLink(url: string): boolean {
  return /^(https?:\/\/|mailto:)/i.test(url);
}
