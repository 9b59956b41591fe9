import "@/lib/i18n";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { markdownBlocks } from "@/lib/markdownBlocks";
import { Block } from "./Block";

const html = (text: string) => renderToStaticMarkup(<Block text={text} />);

test("bold next to Chinese punctuation is bold, but not in code", () => {
  expect(html("**注意：**这里")).toContain("<strong>注意：</strong>这里");
  expect(html("`**注意：**这里` 2 ** 3 ** 4")).not.toContain("<strong>");
});

test.each([
  "<script>alert(1)</script>",
  "<img src=x onerror=alert(1)>",
  "[click](javascript:alert(1))",
  "[click](file:///etc/passwd)",
  "![picture](data:image/png;base64,AAAA)",
  "gnp.&#x202e;exe \u202e \u001b[2J",
])("%j is inert", (text) => {
  expect(html(text)).not.toMatch(/<(script|img|a)\b|\u202e|\[2J/);
});

test("a growing answer is cut only where each part parses the same alone", () => {
  const parts = ["Text\n", "```\na\n\nb\n```\n", "1. one\n\n2. two\n\n   more\n", "End"];
  expect(markdownBlocks(parts.join("\n"))).toEqual(parts);
});
