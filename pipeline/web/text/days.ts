/** As a date input writes it, in the browser's time zone. */
export function dateOf(timeMs: number): string {
  return new Date(timeMs - new Date(timeMs).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** From the start of one local day to the end of another. */
export function dayRange(first: string, last: string): { from: string; to: string } {
  const end = new Date(`${last}T00:00`);
  end.setDate(end.getDate() + 1);
  return { from: new Date(`${first}T00:00`).toISOString(), to: end.toISOString() };
}
