import { expect, test } from "vitest";
import { findTrigger } from "./trigger";

test.each([
  ["see @src/ma", { sigil: "@", query: "src/ma", start: 4 }],
  ["请看@说明", { sigil: "@", query: "说明", start: 2 }],
  ["$rev", { sigil: "$", query: "rev", start: 0 }],
  ["/comp", { sigil: "/", query: "comp", start: 0 }],
])("%s opens a list", (text, trigger) => {
  expect(findTrigger(text, text.length)).toMatchObject(trigger);
});

test.each(["me@example.com", "/usr/bin", "see /compact", "@done "])("%s is plain text", (text) => {
  expect(findTrigger(text, text.length)).toBeNull();
});
