import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const SOURCE = join(import.meta.dirname, "..");
const read = (name: string) => readFileSync(join(SOURCE, name), "utf8");

const PALETTE =
  "white|black|(slate|gray|zinc|neutral|stone|red|orange|amber|yellow|lime|green|emerald|teal|cyan|sky|blue|indigo|violet|purple|fuchsia|pink|rose)-\\d";
const COLOUR = new RegExp(
  `#([\\da-f]{3,4}|[\\da-f]{6}|[\\da-f]{8})\\b|\\b(rgba?|hsla?|hwb|oklch|oklab)\\(|\\b(bg|text|border|ring|outline|fill|stroke|shadow|decoration|divide|from|to)-(${PALETTE})`,
  "gi",
);

test("no colour is written outside the tokens", () => {
  const names = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter(
    (name) => /\.(tsx?|css)$/.test(name) && !/tokens\.css$|\.test\./.test(name),
  );
  expect(names.length).toBeGreaterThan(100);
  expect("bg-red-500 text-[#fff] rgb(0 0 0)".match(COLOUR)).toHaveLength(3);
  const found = names.flatMap(
    (name) =>
      read(name)
        .match(COLOUR)
        ?.map((hit) => [name, hit]) ?? [],
  );
  expect(found).toEqual([]);
});

const [light = {}, dark = {}] = read("styles/tokens.css")
  .split(":root")
  .map(
    (part): Record<string, string> =>
      Object.fromEntries(
        [...part.matchAll(/--color-([\w-]+): #(\w+)/g)].map((hit) => hit.slice(1)),
      ),
  );

function luminance(hex = ""): number {
  return [0.2126, 0.7152, 0.0722].reduce((total, weight, channel) => {
    const level = Number.parseInt(hex.slice(channel * 2, channel * 2 + 2), 16) / 255;
    return total + weight * (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
  }, 0);
}

test("both themes define the same tokens", () => {
  expect(Object.keys(dark)).toEqual(Object.keys(light));
});

test.each(Object.entries({ light, dark }))("text meets WCAG AA in the %s theme", (_, theme) => {
  const named = (pattern: RegExp) => Object.keys(theme).filter((name) => pattern.test(name));
  const inks = named(/^(ink(-soft|-muted)?|clay-strong|status-\w+|syntax-\w+)$/);
  const pairs = named(/^(paper.*|surface|(clay|status-\w+)-soft)$/)
    .flatMap((ground) => inks.map((ink) => [ink, ground]))
    .concat([["clay-ink", "clay"]]);
  const weak = pairs.filter((pair) => {
    const levels = pair.map((name) => luminance(theme[name]) + 0.05);
    return !(Math.max(...levels) / Math.min(...levels) >= 4.5);
  });
  expect(pairs.length).toBeGreaterThan(50);
  expect(weak).toEqual([]);
});
