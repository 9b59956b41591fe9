import type { ElementContent, Nodes } from "hast";

const HAN_PUNCTUATION = /^[\u3000-\u303f\uff00-\uff65“”‘’…]|[\u3000-\u303f\uff00-\uff65“”‘’…]$/;

function embolden(text: string): ElementContent[] {
  return text.split(/(\*\*[^*\n]+\*\*)/).map((part, index) => {
    const value = part.slice(2, -2);
    if (index % 2 === 0 || !HAN_PUNCTUATION.test(value)) return { type: "text", value: part };
    const children: ElementContent[] = [{ type: "text", value }];
    return { type: "element", tagName: "strong", properties: {}, children };
  });
}

/** CommonMark leaves `**注意：**这里` as it is, since it expects a space that Chinese does not have. */
export function hanEmphasis(node: Nodes) {
  if (!("children" in node) || (node.type === "element" && node.tagName === "code")) return;
  node.children.forEach(hanEmphasis);
  node.children = node.children.flatMap((child) =>
    child.type === "text" && child.value.includes("**") ? embolden(child.value) : child,
  ) as ElementContent[];
}
