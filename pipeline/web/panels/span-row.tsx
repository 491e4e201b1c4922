import './day.css';
import type { LucideIcon } from 'lucide-preact';
import type { JSX } from 'preact';
import { Row, type Tone } from '../parts/rows.tsx';
import { duration, moment, timeSpan } from '../text/figures.ts';

interface SpanRowProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  span: { start: string; end: string | null; durationSeconds?: number | null; unknownSeconds?: number };
  /** What it is called while it has no end, such as "Inside". */
  state: string;
  /** Follows the times. */
  note?: string | false;
  /** The date that goes without saying. By default today's. */
  onDate?: string;
  onOpen?(): void;
}

/** A row for something with a start and an end. Its times wrap, and are never cut off. */
export function SpanRow({ span, state, note, onDate, ...row }: SpanRowProps): JSX.Element {
  const { start, end, durationSeconds, unknownSeconds = 0 } = span;
  const times = end ? timeSpan(start, end, onDate) : `${state} since ${moment(start, onDate)}`;
  const seconds =
    durationSeconds ?? ((end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000 - unknownSeconds;
  return (
    <Row
      {...row}
      subtitle={note ? `${times} · ${note}` : times}
      aside={<span class="span-length">{start !== end && duration(seconds)}</span>}
    />
  );
}
