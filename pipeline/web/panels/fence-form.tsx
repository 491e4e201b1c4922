import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Fence, FenceRule } from '../../../schemas/fence.ts';
import { vehicleOfUnnamedTether } from '../../../schemas/names.ts';
import { api } from '../client/api.ts';
import { isChanged } from '../client/merge-edit.ts';
import { type Conflict, type SavedFence, saveEdit } from '../client/save-fence.ts';
import { liveMap } from '../map/camera.ts';
import { addCircleHandles } from '../map/circle-handles.ts';
import { editCorners, hasEditableCorners } from '../map/drawing.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Form, Segments } from '../parts/form.tsx';
import { useFormAction } from '../parts/form-errors.ts';
import { Message } from '../parts/message.tsx';
import { NumberField } from '../parts/parsed-fields.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { draft, hasShape, type Place, type Shape } from '../state/draft.ts';
import { fenceLabel, refreshFences } from '../state/in-view.ts';
import { depth, goBack, replace } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { useUnsavedGuard } from '../state/unsaved.ts';
import { RULES, shapeName } from '../text/wording.ts';
import { ConflictNotice } from './conflict-notice.tsx';
import { Destinations } from './destinations.tsx';
import { AroundFields, FenceLimits, FenceVehicles } from './fence-options.tsx';
import { FenceSchedule } from './fence-schedule.tsx';

const MEANINGS_EVERYWHERE: Partial<Record<FenceRule, string>> = {
  watch: 'Raises only the alerts that you set under Alerts and limits.',
  'keep-out': 'A vehicle is in breach while it meets the conditions under Which vehicles.',
};

/** Only what the user changes is written. The rest, such as its properties, stays as it is stored. */
export function FenceForm({ fence }: { fence: Fence }): JSX.Element {
  const [typed, setTyped] = useState(fence);
  const drafted = useDraft(fence);
  const edited = { ...typed, ...drafted };
  const action = useFormAction();
  const isNew = fence.id === '';
  const [conflict, setConflict] = useState<Conflict>();
  // A shape that was just drawn is work too.
  const release = useUnsavedGuard((isNew && hasShape(fence)) || isChanged(fence, edited));

  const change = (fields: Partial<Fence>): void => {
    if (drafted && fields.radiusMeters) draft.value = { ...drafted, radiusMeters: fields.radiusMeters };
    else setTyped((before) => ({ ...before, ...fields }));
  };
  const save = async (overruled?: Conflict): Promise<void> => {
    const call = {
      method: 'POST',
      query: { owner: edited.owner },
      body: { ...edited, id: undefined },
    } as const;
    const result = isNew
      ? { saved: await api<SavedFence>('fences', call) }
      : await saveEdit(fence, edited, overruled);
    if ('conflict' in result) return setConflict(result.conflict);
    const { saved } = result;
    announce(`Saved ${fenceLabel(saved)}.`, saved.warnings);
    refreshFences();
    release();
    if (isNew || depth.value === 1) replace({ kind: 'fence', id: saved.id, owner: saved.owner });
    else goBack();
  };
  const cancel = (): void => {
    release();
    goBack();
  };
  return (
    <Sheet title={isNew ? 'New fence' : 'Edit fence'} subtitle={shapeName(edited)}>
      <Form action={action} onSubmit={() => action.run(() => save())}>
        <p class="hint">{shapingHint(fence)}</p>
        <FenceFields opened={fence} fence={edited} onChange={change} />
        <div class="stack tight pinned">
          <Message error={action.error} />
          {conflict && <ConflictNotice opened={fence} conflict={conflict} />}
          <div class="actions">
            {/* Not a submit button, so that Enter in a field overrules nobody. */}
            {conflict ? (
              <Button
                key="overrule"
                look="danger"
                isBusy={action.isBusy}
                onClick={() => action.run(() => save(conflict))}
              >
                {conflict.stored ? 'Save mine over theirs' : 'Bring it back'}
              </Button>
            ) : (
              <Button key="save" look="primary" isBusy={action.isBusy}>
                Save fence
              </Button>
            )}
            <Button onClick={cancel}>Cancel</Button>
          </div>
        </div>
      </Form>
    </Sheet>
  );
}

interface FieldsProps {
  opened: Fence;
  fence: Fence;
  onChange(fields: Partial<Fence>): void;
}

function FenceFields({ opened, ...props }: FieldsProps): JSX.Element {
  const { fence, onChange } = props;
  const mayLackName = vehicleOfUnnamedTether(opened) !== undefined;
  // No vehicle can leave everywhere.
  const rules = Object.entries(RULES).filter(([rule]) => !fence.everywhere || rule !== 'keep-in');
  return (
    <>
      <Field
        label="Name"
        name="name"
        required={!mayLackName}
        placeholder={mayLackName ? fenceLabel(opened) : undefined}
        value={mayLackName && fence.name === opened.id ? '' : fence.name}
        onValue={(name) => onChange({ name })}
      />
      <div class="field">
        <Segments
          label="Rule"
          options={Object.fromEntries(rules.map(([rule, { name }]) => [rule, name]))}
          value={fence.rule as string}
          onValue={(rule) => onChange({ rule: rule as FenceRule })}
        />
        <small>{fence.everywhere ? MEANINGS_EVERYWHERE[fence.rule] : RULES[fence.rule].meaning}</small>
      </div>
      {fence.radiusMeters !== undefined && (
        <NumberField
          label={fence.geometry?.type.endsWith('LineString') ? 'Width on each side (m)' : 'Radius (m)'}
          name="radiusMeters"
          required
          min={0.1}
          value={fence.radiusMeters}
          onValue={(radiusMeters = 0) => radiusMeters > 0 && onChange({ radiusMeters })}
        />
      )}
      {fence.around && <AroundFields {...props} />}
      <Destinations
        owner={fence.owner}
        fenceId={fence.id || undefined}
        value={fence.notify ?? []}
        onValue={(notify) => onChange({ notify: notify.length > 0 ? notify : undefined })}
      />
      <FenceVehicles {...props} />
      <FenceLimits {...props} />
      <FenceSchedule {...props} />
    </>
  );
}

/** Puts the shape on the map with its handles, and gives it as the user has left it. Undefined if there is none. */
function useDraft({ geometry, radiusMeters }: Fence): Shape | undefined {
  const map = liveMap.value;
  const [isDrafted, setIsDrafted] = useState(false);
  useLayoutEffect(() => {
    if (!geometry) return;
    draft.value = { geometry, radiusMeters };
    setIsDrafted(true);
    let stop: (() => void) | undefined;
    if (map && geometry.type === 'Point') stop = addCircleHandles(map);
    if (map && hasEditableCorners({ geometry })) {
      stop = editCorners(map, { geometry }, (changed) => {
        draft.value = { ...draft.value, geometry: changed };
      });
    }
    return () => {
      stop?.();
      draft.value = undefined;
    };
  }, [map]);
  return geometry && ((isDrafted && draft.value) || { geometry, radiusMeters });
}

function shapingHint(shape: Place): string {
  if (!hasShape(shape))
    return shape.everywhere
      ? 'It applies wherever a vehicle is.'
      : 'It is a circle that moves with other vehicles.';
  if (shape.geometry.type === 'Point') return 'Drag the handles on the map to move or resize it.';
  return hasEditableCorners(shape)
    ? 'Drag its corners on the map. A small dot adds a corner, and a right click removes one.'
    : 'This shape cannot be redrawn here. To change it, import it again with the same id.';
}
