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

export function addDays(date: string, count: number): string {
  const day = new Date(`${date}T12:00`);
  day.setDate(day.getDate() + count);
  return dateOf(day.getTime());
}

export function daysAgo(count: number): string {
  return addDays(dateOf(Date.now()), -count);
}

export function browserTimeZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** What is wrong with a field's date, if anything. A date input gives no text until it is filled in whole. */
export function dateFault(date: string, label: string): string | undefined {
  const timeMs = /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(`${date}T12:00`) : Number.NaN;
  if (date > '1970' && !Number.isNaN(timeMs) && dateOf(timeMs) === date) return undefined;
  return `“${label}” needs a whole date, with a year of four digits from 1970 on.`;
}

export function rangeFault(first: string, last: string): string | undefined {
  const fault = dateFault(first, 'From') ?? dateFault(last, 'To');
  if (fault) return fault;
  if (first > last) return '“From” is after “To”. Change one of them.';
  return first > daysAgo(0) ? '“From” is in the future.' : undefined;
}
