const FENCE = /^\s*(?:[-*+]\s+|\d+[.)]\s+)?(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const LIST_ITEM = /^([-*+]|\d+[.)])(\s|$)/;
const DEFINITION = /^ {0,3}\[[^\]\n]+\]:/;

/**
 * Cuts Markdown where each part parses the same alone, so that a growing answer parses only
 * its last part again.
 */
export function markdownBlocks(text: string): string[] {
  const blocks: string[] = [];
  let lines: string[] = [];
  let fence = "";
  let inList = false;
  for (const line of text.split("\n")) {
    if (!fence) {
      // A link or footnote definition serves the whole text.
      if (DEFINITION.test(line)) return [text];
      const isItem = LIST_ITEM.test(line);
      if (lines.at(-1)?.trim() === "" && /^\S/.test(line) && !(inList && isItem)) {
        blocks.push(lines.join("\n"));
        lines = [];
        inList = false;
      }
      inList ||= isItem;
    }
    const [, marker, rest] = FENCE.exec(line) ?? [];
    if (marker && !fence) fence = marker;
    else if (marker?.startsWith(fence) && !rest?.trim()) fence = "";
    lines.push(line);
  }
  return [...blocks, lines.join("\n")];
}
