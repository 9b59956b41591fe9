import { expect, test } from "vitest";
import { clock, createFormat } from "./format";

test("an instant follows the chosen time zone across midnight", () => {
  const at = Date.UTC(2026, 0, 1, 23, 30);
  expect(createFormat("zh-CN", "Asia/Shanghai").instant(at)).toBe("2026年1月2日 07:30");
  expect(createFormat("en-US", "UTC").instant(at)).toMatch(/^Jan 1, 2026, 11:30\sPM$/);
});

test("the clock grows an hour field only when it needs one", () => {
  expect([-5, 108_000, 3_708_000].map(clock)).toEqual(["00:00", "01:48", "1:01:48"]);
});

test("a cost under a cent is not shown as free", () => {
  const { cost } = createFormat("en-US", null);
  expect([cost(0.001), cost(1.234)]).toEqual(["<$0.01", "$1.23"]);
  expect([cost(0.001, true), cost(1.234, true)]).toEqual(["≥$0.001", "≥$1.23"]);
  expect([cost(0.0066, true), cost(1.239, true)]).toEqual(["≥$0.0066", "≥$1.23"]);
});

test.each(["zh-CN", "zh-TW"])("%s has one style of number", (locale) => {
  const { tokens, count, duration, countdown } = createFormat(locale, null);
  expect([tokens(128_000), count(12_345), duration(1500)]).toEqual(["128K", "12,345", "1.5 秒"]);
  expect(countdown(200_000)).toMatch(/^4 分[钟鐘]$/);
});
