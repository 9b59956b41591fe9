const pad = (value: number) => String(value).padStart(2, "0");

/** `01:48`, or `1:01:48` from an hour on. */
export function clock(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const rest = `${pad(Math.floor(seconds / 60) % 60)}:${pad(seconds % 60)}`;
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${rest}` : rest;
}

export function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en-US", { timeZone: name });
    return true;
  } catch {
    return false;
  }
}

const BYTE_UNITS = ["kilobyte", "megabyte", "gigabyte", "terabyte"];

const TIME_UNITS = [
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** Chinese texts have a space between a number and its unit, which `Intl` leaves out. */
export const spaced = (text: string) => text.replace(/(\d)(\p{Script=Han})/gu, "$1 $2");

/** A lower bound must not be rounded up. The addend makes up for binary fractions. */
export function roundDown(dollars: number, digits: number): number {
  const scale = 10 ** digits;
  return Math.floor(dollars * scale + 1e-6) / scale;
}

export function createFormat(locale: string, zone: string | null) {
  const timeZone = zone && isTimeZone(zone) ? zone : undefined;
  const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat(locale, options);
  const unit = (name: string, digits: number) =>
    numbers({ style: "unit", unit: name, maximumFractionDigits: digits });
  const whole = numbers({});
  // Tokens are counted in K and M in Chinese too, as providers do.
  const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
  const dollars = numbers({ style: "currency", currency: "USD" });
  const fractions = numbers({ style: "currency", currency: "USD", maximumFractionDigits: 4 });
  const [milliseconds, seconds] = [unit("millisecond", 0), unit("second", 1)];
  const instants = new Intl.DateTimeFormat(locale, {
    dateStyle: "medium",
    timeStyle: "short",
    timeZone,
  });
  return {
    count: (value: number) => whole.format(value),
    tokens: (value: number) => compact.format(value),
    /** A `partial` cost is what is known of a higher one. */
    cost(value: number, partial = false) {
      const tiny = value > 0 && value < 0.005;
      if (partial && value < 0.01) return `≥${fractions.format(roundDown(value, 4))}`;
      if (partial) return `≥${dollars.format(roundDown(value, 2))}`;
      return tiny ? `<${dollars.format(0.01)}` : dollars.format(value);
    },
    instant: (at: number) => instants.format(at),
    duration(ms: number) {
      if (ms < 1000) return spaced(milliseconds.format(ms));
      return ms < 60_000 ? spaced(seconds.format(ms / 1000)) : clock(ms);
    },
    /** In its largest unit, rounded up. */
    countdown(ms: number) {
      const [name, size] = TIME_UNITS.find(([, size]) => ms >= 1.5 * size) ?? ["second", 1000];
      return spaced(unit(name, 0).format(Math.ceil(ms / size)));
    },
    bytes(value: number) {
      const power = Math.min(Math.max(Math.floor(Math.log10(value) / 3), 1), BYTE_UNITS.length);
      return unit(BYTE_UNITS[power - 1] ?? "byte", 1).format(value / 1000 ** power);
    },
  };
}

export type Format = ReturnType<typeof createFormat>;
