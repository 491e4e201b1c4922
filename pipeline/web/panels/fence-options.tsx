import type { JSX } from 'preact';
import { DEFAULT_MARGIN_METERS, type Fence } from '../../../schemas/fence.ts';
import { Field } from '../parts/form.tsx';
import { ListField, NumberField } from '../parts/parsed-fields.tsx';
import { session } from '../state/session.ts';

interface OptionsProps {
  fence: Fence;
  isNew: boolean;
  onChange(fields: Partial<Fence>): void;
}

export function FenceOptions({ fence, isNew, onChange }: OptionsProps): JSX.Element {
  const number = (
    label: string,
    name: 'dwellSeconds' | 'silentSeconds' | 'speedLimitKmh' | 'confirmSeconds',
  ): JSX.Element => (
    <NumberField label={label} value={fence[name]} onValue={(value) => onChange({ [name]: value })} />
  );
  return (
    <details class="more">
      <summary>Vehicles and limits</summary>
      <div class="stack">
        {isNew && session.value?.owner === undefined && (
          <Field
            label="Owner"
            hint="With none, it applies to every owner's vehicles."
            value={fence.owner}
            onValue={(owner) => onChange({ owner: owner || undefined })}
          />
        )}
        <ListField
          label="Only these vehicles"
          value={fence.vehicles}
          onValue={(vehicles) => onChange({ vehicles })}
        />
        <ListField
          label="Or those with these tags"
          value={fence.tags}
          onValue={(tags) => onChange({ tags })}
        />
        <div class="pair">
          {number('Longest stay (s)', 'dwellSeconds')}
          {number('Speed limit (km/h)', 'speedLimitKmh')}
          {number('Longest silence (s)', 'silentSeconds')}
          {number('Confirm after (s)', 'confirmSeconds')}
        </div>
        <NumberField
          label="Margin (m)"
          hint="How far past the edge a vehicle must be to have left. It keeps a parked one from flapping."
          required
          value={fence.marginMeters}
          onValue={(marginMeters = DEFAULT_MARGIN_METERS) => onChange({ marginMeters })}
        />
      </div>
    </details>
  );
}
