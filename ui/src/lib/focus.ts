/** Where typing goes when nothing else wants it: the composer, or the board's filter. */
export function mainInput(): HTMLElement | null {
  return document.querySelector("[data-main-input]");
}
