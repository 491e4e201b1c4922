import type { RefObject } from 'preact';
import { useRef } from 'preact/hooks';
import { FencelineError } from '../../client/connection.ts';
import { type Action, useAction } from '../client/hooks.ts';
import { inFormTerms } from '../text/form-terms.ts';

export interface FormAction extends Action {
  form: RefObject<HTMLFormElement | null>;
}

/**
 * An action whose refusal is worded with the form's labels, and leads to the field at fault. A control, or a group of
 * them, takes part by having the API's path of its value as its `name`, such as `notify.0.sms`.
 */
export function useFormAction(): FormAction {
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  const explain = (error: unknown): never => {
    if (!(error instanceof FencelineError) || !form.current) throw error;
    const named = [...form.current.querySelectorAll<Control>('[name]:not([type="radio"])')];
    const field = `${error.problem.field}.`;
    const atFault = named.findLast(({ name }) => field.startsWith(`${name}.`));
    if (atFault) markAtFault(atFault);
    const labels = new Map(named.map((control) => [control.name, labelOf(control)]));
    throw new Error(inFormTerms(error.message, labels));
  };
  return { ...action, form, run: (task) => action.run(() => task().catch(explain)) };
}

/** A browser can neither focus a folded field nor show a message on it. */
export function unfold(control: Element): void {
  const folded = control.closest<HTMLDetailsElement>('details:not([open])');
  if (!folded) return;
  folded.open = true;
  unfold(folded);
}

type Control = HTMLInputElement | HTMLFieldSetElement;

function markAtFault(control: Control): void {
  unfold(control);
  control.setAttribute('aria-invalid', 'true');
  control.form?.addEventListener('input', () => control.removeAttribute('aria-invalid'), { once: true });
  (control.querySelector<HTMLElement>('input, select') ?? control).focus();
}

function labelOf(control: Control): string {
  const label =
    control instanceof HTMLFieldSetElement ? control.querySelector('legend') : control.labels?.[0];
  return control.ariaLabel ?? label?.textContent ?? control.name;
}
