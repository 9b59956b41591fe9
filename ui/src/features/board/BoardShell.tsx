export function BoardShell() {
  return null;
}
