/** A test of whether a label holds every word of what was typed. */
export function holdsWords(typed: string): (label: string) => boolean {
  const words = typed.toLowerCase().split(/\s+/);
  return (label) => words.every((word) => label.toLowerCase().includes(word));
}
