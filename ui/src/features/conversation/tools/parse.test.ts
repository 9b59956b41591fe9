import { expect, test } from "vitest";
import { commandOf, jobOf, splitInterruption, withoutExitNote } from "./parse";

test.each([
  ["out\n[Interrupted before it finished, by the user or at their time cap.]", "out", "stopped"],
  ["[Interrupted by the user before it finished.]", "", "stopped"],
  ["[Interrupted: this call did not run.]", "", "neverRan"],
  ["[Interrupted: Oarlock stopped during this call, which may have partly run.]", "", "mayHaveRun"],
  ["Only output", "Only output", undefined],
])("the note to the model is told from the output: %s", (text, output, cause) => {
  expect(splitInterruption(text)).toEqual([output, cause]);
});

test("a command shows its folder, and its output no note to the model", () => {
  expect(commandOf({ command: "ls", workdir: "src" })).toBe("cd src && ls");
  expect(commandOf({ command: "ls", cwd: "." })).toBe("ls");
  expect(withoutExitNote("up\n[running in the background as job-1]")).toBe("up\n");
});

test("a job's id is read from Oarlock's own note, which follows the output", () => {
  const note = (id: string) => `[running in the background as ${id}]`;
  expect(jobOf(`${note("job-echoed")}\n${note("job-1a2b")}`)).toBe("job-1a2b");
  expect(jobOf("[exit code 1]")).toBeUndefined();
});
