import './day.css';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Driving } from '../../../schemas/trip.ts';
import { axisTop, chartColumns } from '../text/chart-columns.ts';
import { kilometres } from '../text/figures.ts';

/** Takes a row for each day. The caption gives the column under the pointer, or else the tallest. */
export function DistanceChart({
  rows,
  first,
  last,
}: {
  rows: Driving[];
  first: string;
  last: string;
}): JSX.Element {
  const { period, columns } = useMemo(() => chartColumns(rows, first, last), [rows, first, last]);
  const [pointed, setPointed] = useState(-1);
  const tallest = columns.reduce((best, column) => (column.meters > best.meters ? column : best));
  const topMeters = axisTop(tallest.meters);
  const read = columns[pointed] ?? tallest;
  return (
    <figure class="chart">
      <figcaption>
        <strong>Distance by {period}</strong>
        <span>
          {read.label}: {kilometres(read.meters)}
        </span>
      </figcaption>
      <div class="chart-axis" aria-hidden="true">
        {[topMeters, topMeters / 2, 0].map((meters) => (
          <span key={meters}>{kilometres(meters)}</span>
        ))}
      </div>
      <ol
        aria-label={`Distance by ${period}`}
        onPointerLeave={({ pointerType }) => pointerType === 'mouse' && setPointed(-1)}
      >
        {columns.map((column, index) => (
          <li
            key={column.label}
            class={column === read ? 'read' : undefined}
            onPointerEnter={() => setPointed(index)}
          >
            <i style={{ height: `${(100 * column.meters) / topMeters}%` }} />
            <span class="unseen">
              {column.label}: {kilometres(column.meters)}
            </span>
          </li>
        ))}
      </ol>
      <footer aria-hidden="true">
        <span>{columns[0].label}</span>
        <span>{columns[columns.length - 1].label}</span>
      </footer>
    </figure>
  );
}
