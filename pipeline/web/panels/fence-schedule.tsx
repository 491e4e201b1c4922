import { Plus, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { type Fence, type Schedule, WEEKDAYS } from '../../../schemas/fence.ts';
import { Button, IconButton } from '../parts/buttons.tsx';
import { Field, Fold, Toggles } from '../parts/form.tsx';
import { MomentField, TimeZoneField } from '../parts/parsed-fields.tsx';
import { capitalised } from '../text/figures.ts';

type Hours = Schedule['windows'][number];

const NIGHTS: Hours = { from: '22:00', to: '06:00' };
const DAY_NAMES = Object.fromEntries(WEEKDAYS.map((day) => [day, capitalised(day)])) as Record<
  (typeof WEEKDAYS)[number],
  string
>;

/** When a fence is armed. */
export function FenceSchedule(props: { fence: Fence; onChange(fields: Partial<Fence>): void }): JSX.Element {
  const { fence, onChange } = props;
  const { timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone, windows = [] } = fence.schedule ?? {};
  const setWindows = (changed: Hours[]): void =>
    onChange({ schedule: changed.length > 0 ? { timeZone, windows: changed } : undefined });
  return (
    <Fold title="Schedule">
      <fieldset class="field" name="schedule">
        <legend>Armed hours</legend>
        {windows.map((hours, index) => (
          <HoursFields
            key={index}
            name={`schedule.windows.${index}`}
            value={hours}
            onValue={(changed) => setWindows(windows.with(index, changed))}
            onRemove={() => setWindows(windows.toSpliced(index, 1))}
          />
        ))}
        <Button icon={Plus} onClick={() => setWindows([...windows, NIGHTS])}>
          Add hours
        </Button>
        <small>
          {windows.length > 0
            ? 'Hours that end before they start run into the next day.'
            : 'With none, it is armed around the clock.'}
        </small>
      </fieldset>
      {windows.length > 0 && (
        <TimeZoneField
          label="Time zone of these hours"
          name="schedule.timeZone"
          required
          value={timeZone}
          onValue={(zone = '') => onChange({ schedule: { timeZone: zone, windows } })}
        />
      )}
      <MomentField
        label="Starts"
        name="startsAt"
        value={fence.startsAt}
        onValue={(startsAt) => onChange({ startsAt })}
      />
      <MomentField
        label="Ends"
        name="endsAt"
        value={fence.endsAt}
        onValue={(endsAt) => onChange({ endsAt })}
      />
    </Fold>
  );
}

interface HoursProps {
  name: string;
  value: Hours;
  onValue(value: Hours): void;
  onRemove(): void;
}

function HoursFields({ name, value, onValue, onRemove }: HoursProps): JSX.Element {
  const time = (label: string, end: 'from' | 'to'): JSX.Element => (
    <Field
      label={label}
      name={`${name}.${end}`}
      type="time"
      required
      // A time input has no 24:00. As an end, 00:00 means the same.
      value={value[end].replace('24:00', '00:00')}
      onValue={(typed) => onValue({ ...value, [end]: typed })}
    />
  );
  return (
    <div class="tile">
      <Toggles
        label="Days"
        name={`${name}.days`}
        options={DAY_NAMES}
        value={value.days ?? WEEKDAYS}
        onValue={(days) => onValue({ ...value, days: days.length < WEEKDAYS.length ? days : undefined })}
      />
      <div class="hours">
        {time('From', 'from')}
        {time('To', 'to')}
        <IconButton icon={X} label="Remove these hours" onClick={onRemove} />
      </div>
    </div>
  );
}
