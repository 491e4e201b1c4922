/** A part of a visit in which the vehicle may not have been there. docs/visits.md has the rule. */
export type Gap = readonly [fromMs: number, toMs: number];

/** The parts of the gaps that lie between two times. */
export function clipGaps(gaps: readonly Gap[] | undefined, fromMs: number, toMs: number): Gap[] {
  return (gaps ?? [])
    .map(([startMs, endMs]): Gap => [Math.max(startMs, fromMs), Math.min(endMs, toMs)])
    .filter(([startMs, endMs]) => startMs < endMs);
}

export function totalMs(gaps: readonly Gap[]): number {
  return gaps.reduce((sum, [fromMs, toMs]) => sum + toMs - fromMs, 0);
}

/** As a text column holds them. */
export function writeGaps(gaps: readonly Gap[]): string {
  return gaps.length > 0 ? JSON.stringify(gaps) : '';
}

export function readGaps(text: string): Gap[] {
  return text === '' ? [] : JSON.parse(text);
}

/** As users see one: an ISO 8601 interval, which is two times with a slash between. */
export function showGap(gap: Gap): string {
  return gap.map((timeMs) => new Date(timeMs).toISOString()).join('/');
}

export function gapsOf(visit: { gaps?: string[] }): Gap[] {
  return (visit.gaps ?? [])
    .map((text) => text.split('/'))
    .map(([from, to]) => [Date.parse(from), Date.parse(to)]);
}
