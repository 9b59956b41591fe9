import { memo } from "react";
import { cx } from "@/lib/cx";
import { markdownBlocks } from "@/lib/markdownBlocks";
import { deferred } from "../deferred";

const Block = deferred(async () => (await import("./Block")).Block, null);

/** The parser is a fifth of the page's code, and the first screen can do without it. */
export const preloadMarkdown = Block.preload;

export const Markdown = memo(function Markdown(props: { text: string; className?: string }) {
  return (
    <div className={cx("prose", props.className)}>
      {markdownBlocks(props.text).map((block, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end.
        <Block key={index} text={block} />
      ))}
    </div>
  );
});
