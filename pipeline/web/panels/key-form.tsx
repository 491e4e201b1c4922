import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Key, KeyRequest } from '../../../schemas/key.ts';
import { api } from '../client/api.ts';
import { Button } from '../parts/buttons.tsx';
import { CopyField } from '../parts/copy-field.tsx';
import { Field, Form, Segments, Select } from '../parts/form.tsx';
import { useFormAction } from '../parts/form-errors.ts';
import { Message } from '../parts/message.tsx';
import { MomentField } from '../parts/parsed-fields.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { goBack } from '../state/navigation.ts';
import { session } from '../state/session.ts';
import { useUnsavedGuard } from '../state/unsaved.ts';
import { expiryText } from './key-list.tsx';

type MadeKey = Key & { key: string };

const DAY_MS = 86_400_000;
const MEANINGS: Record<Key['role'], string> = {
  viewer: 'Sees the map and the history, and changes nothing.',
  device: 'Reports for one vehicle, and does nothing else.',
  owner: "Sees and changes one owner's vehicles and fences.",
  admin: 'Does anything, for every owner.',
};
const OWNERS_ROLES = { viewer: 'Viewer', device: 'Device' };
const ADMINS_ROLES = { ...OWNERS_ROLES, owner: 'Owner', admin: 'Admin' };
/** Days, where it is a number. */
const LIVES = {
  1: 'In a day',
  7: 'In a week',
  30: 'In 30 days',
  365: 'In a year',
  date: 'On a date',
  '': 'Never',
};

export function NewKey(): JSX.Element {
  const [made, setMade] = useState<MadeKey>();
  return <Sheet title="New key">{made ? <ShownKey made={made} /> : <KeyForm onMade={setMade} />}</Sheet>;
}

function KeyForm({ onMade }: { onMade(made: MadeKey): void }): JSX.Element {
  const [typed, setTyped] = useState<KeyRequest>({ role: 'viewer' });
  const change = (fields: Partial<KeyRequest>): void => setTyped({ ...typed, ...fields });
  const [life, setLife] = useState('');
  const action = useFormAction();
  useUnsavedGuard(Boolean(typed.name || typed.owner || typed.vehicleId));
  const { role, name } = typed;
  const isAdmin = session.value?.role === 'admin';
  const takesOwner = isAdmin && (role === 'owner' || role === 'viewer');
  const make = async (): Promise<void> => {
    const inDays = Number(life) ? new Date(Date.now() + Number(life) * DAY_MS).toISOString() : undefined;
    const body: KeyRequest = {
      role,
      name,
      owner: (takesOwner && typed.owner?.trim()) || undefined,
      vehicleId: role === 'device' ? typed.vehicleId : undefined,
      expiresAt: life === 'date' ? typed.expiresAt : inDays,
    };
    onMade(await api<MadeKey>('keys', { method: 'POST', body }));
  };
  return (
    <Form action={action} onSubmit={() => action.run(make)}>
      <Field
        label="Name"
        name="name"
        required
        hint="Who has it. Alerts that they acknowledge show this."
        value={name}
        onValue={(name) => change({ name })}
      />
      <div class="field">
        <Segments
          label="Role"
          options={(isAdmin ? ADMINS_ROLES : OWNERS_ROLES) as typeof ADMINS_ROLES}
          value={role}
          onValue={(role) => change({ role })}
        />
        <small>{MEANINGS[role]}</small>
      </div>
      {takesOwner && (
        <Field
          label="Owner"
          name="owner"
          required={role === 'owner'}
          hint={role === 'viewer' ? "With none, it sees every owner's data." : undefined}
          value={typed.owner}
          onValue={(owner) => change({ owner })}
        />
      )}
      {role === 'device' && (
        <Field
          label="Vehicle's id"
          name="vehicleId"
          required
          value={typed.vehicleId}
          onValue={(vehicleId) => change({ vehicleId })}
        />
      )}
      <fieldset class="field" name="expiresAt" aria-label="Expires">
        <Select<string> label="Expires" options={LIVES} value={life} onValue={setLife} />
        {life === 'date' && (
          <MomentField
            label="Date and time"
            required
            value={typed.expiresAt}
            onValue={(expiresAt) => change({ expiresAt })}
          />
        )}
        <small>No key outlives the one that you signed in with.</small>
      </fieldset>
      <Message error={action.error} />
      <Button look="primary" isBusy={action.isBusy}>
        Make the key
      </Button>
    </Form>
  );
}

function ShownKey({ made }: { made: MadeKey }): JSX.Element {
  const release = useUnsavedGuard(true);
  const finish = (): void => {
    release();
    goBack();
  };
  return (
    <div class="stack">
      <Message warning={`Copy the key for ${made.name} now. It cannot be shown again.`} />
      <CopyField label="The key" value={made.key} />
      {made.role !== 'device' && (
        <CopyField
          label="A link that signs in with it"
          value={new URL(`#key=${made.key}`, location.href).href}
        />
      )}
      <p class="hint">{expiryText(made)}.</p>
      <Button look="primary" onClick={finish}>
        Done
      </Button>
    </div>
  );
}
