import { Archive } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Registration, VehicleChange } from '../../../schemas/vehicle.ts';
import { api, pathOf } from '../client/api.ts';
import { hasStatus } from '../client/save-fence.ts';
import { Button } from '../parts/buttons.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Field, Form } from '../parts/form.tsx';
import { useFormAction } from '../parts/form-errors.ts';
import { Message } from '../parts/message.tsx';
import { ListField } from '../parts/parsed-fields.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { depth, goBack, replace } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { session } from '../state/session.ts';
import { useUnsavedGuard } from '../state/unsaved.ts';

const BLANK: Registration = { vehicleId: '', tags: [] };
const FIELDS = ['name', 'tags', 'owner'] as const;

/** Adds a vehicle, or edits `opened`. Only what the user changes is sent. */
export function VehicleForm({ opened = BLANK }: { opened?: Registration }): JSX.Element {
  const [edited, setEdited] = useState(opened);
  const change = (fields: Partial<Registration>): void => setEdited({ ...edited, ...fields });
  const [typedId, setTypedId] = useState<string>();
  const action = useFormAction();
  const changes = changesBetween(opened, edited);
  const release = useUnsavedGuard(Object.keys(changes).length > 0 || Boolean(typedId));
  const isNew = opened === BLANK;
  const { owner, role } = session.value ?? {};
  // An owner may add only ids that start with their own name.
  const prefix = owner === undefined ? '' : `${owner}/`;
  const ownId = typedId ?? idFrom(edited.name ?? '');
  const vehicleId = isNew ? prefix + ownId.trim() : opened.vehicleId;

  const save = async (body: VehicleChange, deed: string): Promise<void> => {
    if (isNew && (await exists(vehicleId)))
      throw new Error(`A vehicle already has the id “${vehicleId}”. Choose another.`);
    const saved = await api<Registration>(pathOf('vehicles', vehicleId), { method: 'PUT', body });
    announce(`${deed} ${saved.name ?? vehicleId}.`);
    release();
    if (isNew || depth.value === 1) replace({ kind: 'vehicle', vehicleId });
    else goBack();
  };
  return (
    <Sheet title={isNew ? 'Add a vehicle' : 'Edit vehicle'} subtitle={opened.vehicleId}>
      <Form action={action} onSubmit={() => action.run(() => save(changes, isNew ? 'Added' : 'Saved'))}>
        <Field
          label="Name"
          name="name"
          placeholder="Blue van"
          value={edited.name}
          onValue={(name) => change({ name: name || undefined })}
        />
        {isNew && (
          <Field
            label="Id"
            name="vehicleId"
            required
            hint={`Its tracker reports as ${ownId ? vehicleId : 'this'}. It cannot be changed later.`}
            value={ownId}
            onValue={setTypedId}
          />
        )}
        <ListField label="Tags" name="tags" value={edited.tags} onValue={(tags = []) => change({ tags })} />
        {role === 'admin' && (
          <Field
            label="Owner"
            name="owner"
            hint={
              opened.owner
                ? "Under another owner, the present one's fences and device keys stop working for it."
                : 'The customer or team that may see it. With none, no owner does.'
            }
            value={edited.owner}
            onValue={(owner) => change({ owner: owner || undefined })}
          />
        )}
        <Message error={action.error} />
        <Button look="primary" isBusy={action.isBusy}>
          {isNew ? 'Add vehicle' : 'Save vehicle'}
        </Button>
      </Form>
      {!isNew && !opened.retired && (
        <Confirm
          icon={Archive}
          labels={['Retire', 'Retire it', 'Keep it']}
          consequence="It leaves the map, its fences and dispatch. Its history stays, and you can bring it back."
          onConfirm={() => save({ ...changes, retired: true }, 'Retired')}
        />
      )}
    </Sheet>
  );
}

function changesBetween(opened: Registration, edited: Registration): VehicleChange {
  const changed = FIELDS.filter((field) => JSON.stringify(opened[field]) !== JSON.stringify(edited[field]));
  return Object.fromEntries(changed.map((field) => [field, edited[field] ?? null]));
}

/** "Blue van" suggests blue-van. */
function idFrom(name: string): string {
  return (name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join('-');
}

/** Adding a vehicle is the same request as renaming one. */
function exists(vehicleId: string): Promise<boolean> {
  return api(pathOf('vehicles', vehicleId)).then(
    () => true,
    (error) => (hasStatus(error, 404) ? false : Promise.reject(error)),
  );
}
