/** Tool results are text for the model. These find the structure that a person wants. */

import { inert } from "@/lib/inert";

export type NumberedLine = { path: string; number: string; text: string };

/** `path:line:text`, or `path-line-text` for the context around a match. */
export function parseMatches(output: string): NumberedLine[] {
  const lines = inert(output)
    .split(/\r?\n/)
    .filter((line) => line && line !== "--");
  const paths = new Set(lines.flatMap((line) => /^(.+?):\d+:/.exec(line)?.[1] ?? []));
  const known = [...paths].sort((a, b) => a.length - b.length);
  return lines.map((line) => {
    for (const path of known) {
      const parts = line.startsWith(path) && /^([:-])(\d+)\1(.*)$/s.exec(line.slice(path.length));
      if (parts) return { path, number: parts[2] ?? "", text: parts[3] ?? "" };
    }
    return { path: "", number: "", text: line };
  });
}

/** `NUMBER<tab>line`. A line without a number is a note to the model. */
export function parseListing(output: string): NumberedLine[] {
  return inert(output)
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => {
      const [, number = "", text = line] = /^\s*(\d+)(?:\t|$)(.*)$/s.exec(line) ?? [];
      return { path: "", number, text };
    });
}

/** The row itself shows the exit code, or that it runs in the background. */
export function withoutExitNote(output: string): string {
  return output.replace(
    /^\[(exit code -?\d+|no output|running in the background as .*)\]$\n?(?=(^\[.*\]$\n?)*$(?![\s\S]))/gm,
    "",
  );
}

const INTERRUPTIONS = [
  ["stopped", /\n?\[Interrupted (by the user )?before it finished[^\]\n]*\]$/],
  ["neverRan", /\n?\[Interrupted: this call did not run\.\]$/],
  ["mayHaveRun", /\n?\[Interrupted: Oarlock stopped during this call[^\]\n]*\]$/],
] as const;

/** An interrupted call's own output, and which of the core's notes to the model followed it. */
export function splitInterruption(text: string) {
  const found = INTERRUPTIONS.find(([, note]) => note.test(text));
  return [found ? text.replace(found[1], "") : text, found?.[0]] as const;
}

const FOLDER_NAMES = /^(workdir|cwd|working_?dir(ectory)?|directory|dir_?path)$/i;

/** A command, after the `cd` that the core makes of a folder given beside it. */
export function commandOf(input: Record<string, unknown>): string {
  const folder = Object.entries(input).find(([name]) => FOLDER_NAMES.test(name))?.[1];
  const place = typeof folder === "string" && !/^(\.\/?)?$/.test(folder) ? `cd ${folder} && ` : "";
  return place + String(input.command ?? "");
}

/** The id of the background job that a command's result says it started. */
export function jobOf(text: string): string | undefined {
  return [...text.matchAll(/^\[running in the background as (job-\w+)/gm)].at(-1)?.[1];
}
