import type { JSX } from 'preact';
import { useId, useState } from 'preact/hooks';
import { Field } from './form.tsx';

const MAX_LIST_ROWS = 6;
const TIME_ZONES = Intl.supportedValuesOf('timeZone');

interface ParsedProps<Value> {
  label: string;
  name?: string;
  hint?: string;
  placeholder?: string;
  required?: boolean;
  min?: number;
  value: Value | undefined;
  onValue(value: Value | undefined): void;
}

/** Keeps what is being typed, such as "1." or nothing, until the value changes from elsewhere. */
export function NumberField({ value, onValue, min = 0, ...rest }: ParsedProps<number>): JSX.Element {
  const [typed, setTyped] = useState<{ text: string; before?: number }>();
  const isCurrent = typed && (value === typed.before || value === Number(typed.text));
  const type = (text: string): void => {
    setTyped({ text, before: value });
    onValue(text === '' ? undefined : Number(text));
  };
  return <Field type="number" min={min} {...rest} value={isCurrent ? typed.text : value} onValue={type} />;
}

/** One item on each line, since an id may hold a comma but never a line break. A `fault` stops the form. */
export function ListField({
  label,
  name,
  fault = '',
  value,
  onValue,
}: ParsedProps<string[]> & { fault?: string }): JSX.Element {
  const id = useId();
  const [opened] = useState(() => new Set(value));
  const [text, setText] = useState(value?.join('\n') ?? '');
  const type = (typed: string): void => {
    const items = typed.split('\n').flatMap((line) => (opened.has(line) ? line : line.trim() || []));
    setText(typed);
    onValue(items.length > 0 ? items : undefined);
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <textarea
        id={id}
        name={name}
        ref={(area) => area?.setCustomValidity(fault)}
        rows={Math.min(MAX_LIST_ROWS, text.split('\n').length + 1)}
        placeholder="One on each line"
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
      />
      {text.includes(',') && <small>Each line is one item, commas included.</small>}
    </div>
  );
}

/** An ISO 8601 time, shown to the minute on the browser's clock. */
export function MomentField({ value, onValue, ...rest }: ParsedProps<string>): JSX.Element {
  return (
    <Field
      type="datetime-local"
      // Otherwise the year takes six digits.
      max="9999-12-31T00:00"
      {...rest}
      value={value && wallTime(new Date(value))}
      onValue={(typed) => onValue(typed ? new Date(typed).toISOString() : undefined)}
    />
  );
}

export function TimeZoneField({ onValue, ...rest }: ParsedProps<string>): JSX.Element {
  const id = useId();
  return (
    <>
      <Field list={id} autocomplete="off" {...rest} onValue={(zone) => onValue(zone || undefined)} />
      <datalist id={id}>
        {TIME_ZONES.map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}

/** It must give back just what was typed, also while the year is still 0002, when offsets were not whole minutes. */
function wallTime(time: Date): string {
  const parts = [time.getMonth() + 1, time.getDate(), time.getHours(), time.getMinutes()];
  const [month, day, hour, minute] = parts.map((part) => String(part).padStart(2, '0'));
  return `${String(time.getFullYear()).padStart(4, '0')}-${month}-${day}T${hour}:${minute}`;
}
