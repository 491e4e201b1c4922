import type { ComponentChildren, JSX } from 'preact';
import { useId } from 'preact/hooks';
import { type FormAction, unfold } from './form-errors.ts';

export function Form(props: {
  action?: FormAction;
  onSubmit(): void;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <form
      class="stack"
      ref={props.action?.form}
      onInvalidCapture={(event) => unfold(event.target as Element)}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
    >
      {props.children}
    </form>
  );
}

/** Fields that most people do not need. */
export function Fold(props: { title: string; isOpen?: boolean; children: ComponentChildren }): JSX.Element {
  return (
    <details class="more" open={props.isOpen}>
      <summary>{props.title}</summary>
      <div class="stack">{props.children}</div>
    </details>
  );
}

interface FieldProps {
  label: string;
  /** The API's path of its value. */
  name?: string;
  value: string | number | undefined;
  onValue(value: string): void;
  type?: 'text' | 'password' | 'number' | 'date' | 'time' | 'datetime-local' | 'tel' | 'url';
  hint?: string;
  placeholder?: string;
  autocomplete?: string;
  /** The id of a list of suggestions. */
  list?: string;
  maxLength?: number;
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
  onValue: NoInfer<(value: Value) => void>;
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

interface TogglesProps<Value extends string> {
  label: string;
  name: string;
  hint?: string;
  options: Record<Value, string>;
  value: readonly Value[];
  onValue(value: Value[]): void;
}

/** Any number of a few choices. */
export function Toggles<Value extends string>(props: TogglesProps<Value>): JSX.Element {
  const all = Object.keys(props.options) as Value[];
  const toggle = (toggled: Value): void =>
    props.onValue(all.filter((value) => props.value.includes(value) !== (value === toggled)));
  return (
    <fieldset class="field" name={props.name}>
      <legend>{props.label}</legend>
      <div class="toggles">
        {all.map((value) => (
          <label key={value}>
            <input type="checkbox" checked={props.value.includes(value)} onChange={() => toggle(value)} />
            {props.options[value]}
          </label>
        ))}
      </div>
      {props.hint && <small>{props.hint}</small>}
    </fieldset>
  );
}

export function Check(props: {
  label: string;
  name?: string;
  value?: boolean;
  onValue(value: boolean): void;
}): JSX.Element {
  return (
    <label class="check">
      <input
        type="checkbox"
        name={props.name}
        checked={props.value === true}
        onChange={(event) => props.onValue(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}
