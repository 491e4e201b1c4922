import { Plus, X } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Where } from '../../../schemas/fence.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import { Button, IconButton } from '../parts/buttons.tsx';
import { Select } from '../parts/form.tsx';
import {
  type Condition,
  conditionsOf,
  isRepeated,
  OPERATORS,
  operandText,
  whereOf,
} from '../state/conditions.ts';

const BLANK: Condition = { attribute: '', operator: 'is', operand: '' };

/** A fence's `where`. */
export function FenceConditions(props: {
  value?: Where;
  onValue(value: Where | undefined): void;
}): JSX.Element {
  const [conditions, setConditions] = useState(() => conditionsOf(props.value));
  const change = (changed: Condition[]): void => {
    setConditions(changed);
    props.onValue(whereOf(changed));
  };
  return (
    <fieldset class="field" name="where">
      <legend>Only while</legend>
      {conditions.map((condition, index) => (
        <ConditionRow
          key={index}
          value={condition}
          fault={isRepeated(conditions, index) ? 'An earlier line tests this attribute in the same way.' : ''}
          onValue={(changed) => change(conditions.with(index, changed))}
          onRemove={() => change(conditions.toSpliced(index, 1))}
        />
      ))}
      {conditions.length < LIMITS.conditionsPerFilter && (
        <Button icon={Plus} onClick={() => change([...conditions, BLANK])}>
          Add a condition
        </Button>
      )}
      <small>On what a vehicle reports, such as its battery or route. All of them must hold.</small>
    </fieldset>
  );
}

interface RowProps {
  value: Condition;
  fault: string;
  onValue(value: Condition): void;
  onRemove(): void;
}

function ConditionRow({ value, fault, onValue, onRemove }: RowProps): JSX.Element {
  const isBound = value.operator !== 'is' && value.operator !== 'in';
  return (
    <div class="condition">
      <input
        required
        aria-label="Attribute"
        placeholder="battery"
        autocapitalize="off"
        ref={(input) => input?.setCustomValidity(fault)}
        value={value.attribute}
        onInput={(event) => onValue({ ...value, attribute: event.currentTarget.value })}
      />
      <Select
        label="Test"
        hidesLabel
        options={OPERATORS}
        value={value.operator}
        onValue={(operator) => onValue({ ...value, operator, operand: operandText(value) })}
      />
      <input
        // An attribute can be stored as equal to the empty text.
        required={value.operator !== 'is'}
        aria-label="Value"
        placeholder={value.operator === 'in' ? '7, 9' : '20'}
        inputMode={isBound ? 'decimal' : 'text'}
        value={operandText(value)}
        onInput={(event) => onValue({ ...value, operand: event.currentTarget.value })}
      />
      <IconButton icon={X} label="Remove the condition" onClick={onRemove} />
    </div>
  );
}
