import './day.css';
import type { JSX } from 'preact';
import type { Driving } from '../../../schemas/trip.ts';
import { duration, figure, kilometres } from '../text/figures.ts';

/** The sums of some rows of the driving report. */
export function DrivingTotals({ rows }: { rows: readonly Driving[] }): JSX.Element {
  const sum = (pick: (row: Driving) => number): number => rows.reduce((total, row) => total + pick(row), 0);
  const idleSeconds = sum((row) => row.idleSeconds);
  const figures = {
    Distance: kilometres(sum((row) => row.distanceMeters)),
    Trips: figure(sum((row) => row.trips)),
    Driving: duration(sum((row) => row.drivingSeconds)),
    Stopped: duration(sum((row) => row.stoppedSeconds)),
  };
  return (
    <dl class="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
          {name === 'Stopped' && idleSeconds > 0 && <dd class="part">{duration(idleSeconds)} idling</dd>}
        </div>
      ))}
    </dl>
  );
}
