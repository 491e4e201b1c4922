import { Dices } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Destination } from '../../../schemas/fence.ts';
import { ALERT_TYPES, type AlertType } from '../../../schemas/rules.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Fold, Toggles } from '../parts/form.tsx';
import { NumberField, TimeZoneField } from '../parts/parsed-fields.tsx';
import { capitalised } from '../text/figures.ts';

const SECRET_BYTES = 32;
const TYPE_NAMES = Object.fromEntries(ALERT_TYPES.map((type) => [type, capitalised(type)])) as Record<
  AlertType,
  string
>;

interface OptionsProps {
  /** Its path in the fence. */
  name: string;
  value: Destination;
  onValue(value: Destination): void;
}

export function RecipientOptions({ name, value, onValue }: OptionsProps): JSX.Element {
  const isWebhook = value.webhook !== undefined;
  const change = (fields: Destination): void => onValue({ ...value, ...fields });
  return (
    <Fold title={isWebhook ? 'Secret and options' : 'Options'}>
      {isWebhook && (
        <>
          <Field
            label="Secret"
            name={`${name}.secret`}
            autocomplete="off"
            hint="It signs each request. Copy it now: it is never shown again. Left empty, a saved secret stays, unless the URL changes."
            value={value.secret}
            onValue={(secret) => change({ secret: secret || undefined })}
          />
          <Button icon={Dices} onClick={() => change({ secret: newSecret() })}>
            Make a secret
          </Button>
        </>
      )}
      <Toggles
        label="Only these alerts"
        name={`${name}.types`}
        hint={
          value.types?.length === 0
            ? 'It gets no alerts.'
            : `With none chosen, it gets all${value.sms === undefined ? '' : ' but Clear'}.`
        }
        options={TYPE_NAMES}
        value={value.types ?? []}
        onValue={(types) => change({ types: types.length > 0 ? types : undefined })}
      />
      <NumberField
        label="Least time between messages (s)"
        name={`${name}.cooldownSeconds`}
        value={value.cooldownSeconds}
        onValue={(cooldownSeconds) => change({ cooldownSeconds })}
      />
      {(value.sms ?? value.email) !== undefined && (
        <TimeZoneField
          label="Time zone of its messages"
          name={`${name}.timeZone`}
          value={value.timeZone}
          onValue={(timeZone) => change({ timeZone })}
        />
      )}
    </Fold>
  );
}

/** In the form that Standard Webhooks' libraries take. */
function newSecret(): string {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(SECRET_BYTES))))}`;
}
