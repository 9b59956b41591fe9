import type { AttributeKey, Span } from "@/bridge";

/** In the order in which they are shown, within each class. */
export const ATTRIBUTES: Record<AttributeKey, "main" | "secondary"> = {
  model: "main",
  effort: "main",
  stop_reason: "main",
  attempts: "main",
  retried_for: "main",
  request_bytes: "secondary",
  request_id: "secondary",
  subject: "main",
  exit_code: "main",
  permission_reason: "main",
  approval_wait_ms: "main",
  effects: "secondary",
  sandboxed: "main",
  files_changed: "main",
  output_chars: "secondary",
  call_id: "secondary",
  trigger: "main",
  method: "main",
  tokens_before: "main",
  tokens_after: "main",
};

export function attributeKeys({ attributes }: Pick<Span, "attributes">): AttributeKey[] {
  const present = (Object.keys(ATTRIBUTES) as AttributeKey[]).filter((key) => key in attributes);
  return ["main", "secondary"].flatMap((rank) => present.filter((key) => ATTRIBUTES[key] === rank));
}
