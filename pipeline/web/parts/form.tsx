import type { ComponentChildren, JSX } from 'preact';
import { useId } from 'preact/hooks';

export function Form({ onSubmit, children }: { onSubmit(): void; children: ComponentChildren }): JSX.Element {
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

interface FieldProps {
  label: string;
  value: string | number | undefined;
  onValue(value: string): void;
  type?: 'text' | 'password' | 'number' | 'date' | 'tel';
  hint?: string;
  placeholder?: string;
  autocomplete?: string;
  min?: number | string;
  max?: number | string;
  required?: boolean;
  autofocus?: boolean;
}

export function Field({ label, hint, value, onValue, type = 'text', ...rest }: FieldProps): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        type={type as 'text'}
        step={type === 'number' ? 'any' : undefined}
        aria-describedby={hint && `${id}-hint`}
        value={value ?? ''}
        onInput={(event) => onValue(event.currentTarget.value)}
        {...rest}
      />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  /** Each value with its name. */
  options: Record<Value, string>;
  value: Value;
  onValue(value: Value): void;
  hidesLabel?: boolean;
}

export function Select<Value extends string>(props: ChoiceProps<Value>): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={props.hidesLabel ? 'unseen' : undefined}>
        {props.label}
      </label>
      <select
        id={id}
        value={props.value}
        onChange={(event) => props.onValue(event.currentTarget.value as Value)}
      >
        {Object.entries<string>(props.options).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Segments<Value extends string>(props: ChoiceProps<Value>): JSX.Element {
  const group = useId();
  return (
    <fieldset class="field">
      <legend class={props.hidesLabel ? 'unseen' : undefined}>{props.label}</legend>
      <div class="segments">
        {Object.entries<string>(props.options).map(([value, name]) => (
          <label key={value}>
            <input
              type="radio"
              name={group}
              checked={value === props.value}
              onChange={() => props.onValue(value as Value)}
            />
            {name}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

export function Check(props: { label: string; value?: boolean; onValue(value: boolean): void }): JSX.Element {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.value === true}
        onChange={(event) => props.onValue(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}
