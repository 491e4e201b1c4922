import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Field } from './form.tsx';

interface ParsedProps<Value> {
  label: string;
  hint?: string;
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

export function ListField({ label, value, onValue }: ParsedProps<string[]>): JSX.Element {
  const [text, setText] = useState(value?.join(', '));
  const type = (typed: string): void => {
    const items = typed.split(',').flatMap((item) => item.trim() || []);
    setText(typed);
    onValue(items.length > 0 ? items : undefined);
  };
  return <Field label={label} placeholder="Separate them with commas" value={text} onValue={type} />;
}
