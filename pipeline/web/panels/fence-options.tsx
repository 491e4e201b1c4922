import type { JSX } from 'preact';
import { DEFAULT_MARGIN_METERS, DEFAULT_MAX_AGE_SECONDS, type Fence } from '../../../schemas/fence.ts';
import type { RuleSetting } from '../../../schemas/rules.ts';
import { Check, Field, Fold } from '../parts/form.tsx';
import { ListField, NumberField } from '../parts/parsed-fields.tsx';
import { session } from '../state/session.ts';
import { FenceConditions } from './fence-conditions.tsx';

interface OptionsProps {
  fence: Fence;
  onChange(fields: Partial<Fence>): void;
}

/** Each rule's field. A setting that is a boolean gets a checkbox. */
const RULE_FIELDS: {
  [Name in RuleSetting]: { label: string; isFlag: Fence[Name] extends number | undefined ? false : true };
} = {
  dwellSeconds: { label: 'Longest stay (s)', isFlag: false },
  speedLimitKmh: { label: 'Speed limit (km/h)', isFlag: false },
  silentSeconds: { label: 'Longest silence (s)', isFlag: false },
  idleSeconds: { label: 'Longest idling (s)', isFlag: false },
  movement: { label: 'Report driving while it is armed', isFlag: true },
  alarms: { label: "Report a tracker's alarms, such as SOS", isFlag: true },
  crossings: { label: 'Report passing through between two positions', isFlag: true },
};

/** Whom a fence with `around` moves with. */
export function AroundFields({ fence, onChange }: OptionsProps): JSX.Element {
  const { around } = fence;
  return (
    <>
      <fieldset class="stack" name="around" aria-label="Moves with">
        <ListField
          label="Moves with these vehicles"
          name="around.vehicles"
          fault={around?.vehicles?.length || around?.tags?.length ? '' : 'Give at least one vehicle or tag.'}
          value={around?.vehicles}
          onValue={(vehicles) => onChange({ around: { ...around, vehicles } })}
        />
        <ListField
          label="And with those tagged"
          name="around.tags"
          value={around?.tags}
          onValue={(tags) => onChange({ around: { ...around, tags } })}
        />
      </fieldset>
      <NumberField
        label="Oldest position to compare (s)"
        name="maxAgeSeconds"
        placeholder={fence.rule === 'keep-in' ? 'Any' : String(DEFAULT_MAX_AGE_SECONDS)}
        value={fence.maxAgeSeconds}
        onValue={(maxAgeSeconds) => onChange({ maxAgeSeconds })}
      />
    </>
  );
}

/** Whom a fence applies to. */
export function FenceVehicles({ fence, onChange }: OptionsProps): JSX.Element {
  return (
    <Fold title="Which vehicles">
      {fence.id === '' && session.value?.owner === undefined && (
        <Field
          label="Owner"
          name="owner"
          hint="With none, it applies to every owner's vehicles."
          value={fence.owner}
          onValue={(owner) => onChange({ owner: owner || undefined })}
        />
      )}
      <ListField
        label="Only these vehicles"
        name="vehicles"
        value={fence.vehicles}
        onValue={(vehicles) => onChange({ vehicles })}
      />
      <ListField
        label="Or those with these tags"
        name="tags"
        value={fence.tags}
        onValue={(tags) => onChange({ tags })}
      />
      <FenceConditions value={fence.where} onValue={(where) => onChange({ where })} />
    </Fold>
  );
}

export function FenceLimits({ fence, onChange }: OptionsProps): JSX.Element {
  const offered = (Object.keys(RULE_FIELDS) as RuleSetting[]).filter((name) => fits(fence, name));
  const field = (name: RuleSetting): JSX.Element => {
    const { label, isFlag } = RULE_FIELDS[name];
    const onValue = (value: unknown): void => onChange({ [name]: value === false ? undefined : value });
    const common = { label, name, onValue };
    return isFlag ? (
      <Check key={name} {...common} value={fence[name] as boolean} />
    ) : (
      <NumberField key={name} {...common} value={fence[name] as number} />
    );
  };
  return (
    // A fence that is everywhere raises nothing until one of these is set.
    <Fold title="Alerts and limits" isOpen={fence.everywhere}>
      <div class="pair">{offered.filter((name) => !RULE_FIELDS[name].isFlag).map(field)}</div>
      {offered.filter((name) => RULE_FIELDS[name].isFlag).map(field)}
      <div class="pair">
        <NumberField
          label="Confirm after (s)"
          name="confirmSeconds"
          hint="How long a change must last to count."
          value={fence.confirmSeconds}
          onValue={(confirmSeconds) => onChange({ confirmSeconds })}
        />
        {!fence.everywhere && (
          <NumberField
            label="Margin (m)"
            name="marginMeters"
            hint="How far past the edge counts as having left."
            required
            value={fence.marginMeters}
            onValue={(marginMeters = DEFAULT_MARGIN_METERS) => onChange({ marginMeters })}
          />
        )}
      </div>
    </Fold>
  );
}

/** The server refuses the others. */
function fits({ around, everywhere }: Fence, setting: RuleSetting): boolean {
  return around ? setting === 'dwellSeconds' : !(everywhere && setting === 'crossings');
}
