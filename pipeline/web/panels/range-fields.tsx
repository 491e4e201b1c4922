import './day.css';
import type { JSX } from 'preact';
import { Field } from '../parts/form.tsx';
import { Message } from '../parts/message.tsx';
import { daysAgo, rangeFault } from '../text/days.ts';

export interface Days {
  first: string;
  last: string;
}

/** How many days ago each begins and ends. */
const SHORTCUTS = { Today: [0, 0], Yesterday: [1, 1], '7 days': [6, 0], '30 days': [29, 0] };

/** Chooses a run of days, and says what is wrong with it. */
export function RangeFields({ days, onDays }: { days: Days; onDays(days: Days): void }): JSX.Element {
  return (
    <div class="stack tight">
      <div class="pair">
        <Field label="From" type="date" value={days.first} onValue={(first) => onDays({ ...days, first })} />
        <Field label="To" type="date" value={days.last} onValue={(last) => onDays({ ...days, last })} />
      </div>
      <div class="shortcuts">
        {Object.entries(SHORTCUTS).map(([name, ago]) => {
          const [first, last] = ago.map(daysAgo);
          return (
            <button
              key={name}
              type="button"
              aria-pressed={first === days.first && last === days.last}
              onClick={() => onDays({ first, last })}
            >
              {name}
            </button>
          );
        })}
      </div>
      <Message error={rangeFault(days.first, days.last)} />
    </div>
  );
}
