export function IntegrationNotices(_: { project: string; sessionId: string | null }) {
  return null;
}
