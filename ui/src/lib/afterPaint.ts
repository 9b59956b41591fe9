/** Calls it once the next frame has been drawn. A hidden window draws none. */
export function afterPaint(callback: () => void) {
  requestAnimationFrame(() => setTimeout(callback));
}
