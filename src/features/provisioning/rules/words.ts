/** The first `most`, then a count of the rest. */
export function some(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
}
