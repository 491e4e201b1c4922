import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Fence, FenceRule } from '../../../schemas/fence.ts';
import { vehicleOfUnnamedTether } from '../../../schemas/names.ts';
import { api } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { type Conflict, type SavedFence, saveEdit } from '../client/save-fence.ts';
import { liveMap } from '../map/camera.ts';
import { addCircleHandles } from '../map/circle-handles.ts';
import { editCorners, hasEditableCorners } from '../map/drawing.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Form, Segments } from '../parts/form.tsx';
import { Message } from '../parts/message.tsx';
import { NumberField } from '../parts/parsed-fields.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { draft, hasShape, type Place, type Shape } from '../state/draft.ts';
import { fenceLabel, refreshFences } from '../state/in-view.ts';
import { depth, goBack, replace } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { fieldNames, RULES, shapeName } from '../text/wording.ts';
import { Destinations } from './destinations.tsx';
import { factsOf } from './fence-detail.tsx';
import { FenceOptions } from './fence-options.tsx';

const RULE_NAMES = Object.fromEntries(Object.entries(RULES).map(([rule, { name }]) => [rule, name]));

/** Only what the user changes is written. The rest, such as a schedule, stays as it is stored. */
export function FenceForm({ fence }: { fence: Fence }): JSX.Element {
  const [edited, setEdited] = useState(fence);
  const change = (fields: Partial<Fence>): void => setEdited((before) => ({ ...before, ...fields }));
  const drafted = useDraft(fence);
  const shape = drafted ?? edited;
  const action = useAction();
  const isNew = fence.id === '';
  const mayLackName = vehicleOfUnnamedTether(fence) !== undefined;
  const [conflict, setConflict] = useState<Conflict>();

  const save = async (overruled?: Conflict): Promise<void> => {
    const body = { ...edited, ...drafted, notify: edited.notify?.length ? edited.notify : undefined };
    const call = { method: 'POST', query: { owner: body.owner }, body: { ...body, id: undefined } } as const;
    const result = isNew
      ? { saved: await api<SavedFence>('fences', call) }
      : await saveEdit(fence, body, overruled);
    if ('conflict' in result) return setConflict(result.conflict);
    const { saved } = result;
    announce(`Saved ${fenceLabel(saved)}.`, saved.warnings);
    refreshFences();
    if (isNew || depth.value === 1) replace({ kind: 'fence', id: saved.id, owner: saved.owner });
    else goBack();
  };
  const resize = (radiusMeters: number | undefined): void => {
    if (!radiusMeters || radiusMeters <= 0) return;
    if (drafted) draft.value = { ...drafted, radiusMeters };
    else change({ radiusMeters });
  };
  return (
    <Sheet title={isNew ? 'New fence' : 'Edit fence'} subtitle={shapeName(shape)}>
      <Form onSubmit={() => action.run(() => save())}>
        <p class="hint">{shapingHint(fence)}</p>
        <Field
          label="Name"
          required={!mayLackName}
          placeholder={mayLackName ? fenceLabel(fence) : undefined}
          value={mayLackName && edited.name === fence.id ? '' : edited.name}
          onValue={(name) => change({ name })}
        />
        <div class="field">
          <Segments
            label="Rule"
            options={RULE_NAMES}
            value={edited.rule as string}
            onValue={(rule) => change({ rule: rule as FenceRule })}
          />
          <small>{RULES[edited.rule].meaning}</small>
        </div>
        {shape.radiusMeters !== undefined && (
          <NumberField label="Radius (m)" required min={0.1} value={shape.radiusMeters} onValue={resize} />
        )}
        <Destinations
          owner={edited.owner}
          fenceId={fence.id || undefined}
          value={edited.notify ?? []}
          onValue={(notify) => change({ notify })}
        />
        <FenceOptions fence={edited} isNew={isNew} onChange={change} />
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
            <Button onClick={goBack}>Cancel</Button>
          </div>
        </div>
      </Form>
    </Sheet>
  );
}

function ConflictNotice({
  opened,
  conflict: { stored, fields },
}: {
  opened: Fence;
  conflict: Conflict;
}): JSX.Element {
  if (!stored) {
    const hasWebhook = opened.notify?.some(({ webhook }) => webhook);
    const loss = hasWebhook ? " Its webhooks' secrets and passwords went with it." : '';
    return (
      <Message warning={`This fence was deleted while you were editing it. Nothing was saved.${loss}`} />
    );
  }
  const [before, now] = [opened, stored.fence].map(
    (fence): ReturnType<typeof factsOf> => ({
      Name: fence.name,
      Rule: RULES[fence.rule].name,
      Shape: shapeName(fence),
      ...factsOf(fence),
    }),
  );
  const news = Object.keys(now).filter((fact) => now[fact] !== before[fact]);
  const lines = [
    `Someone else changed ${fieldNames(fields)} while you were editing. Nothing was saved.`,
    ...news.map((fact) => `${fact} is now: ${now[fact] || 'none'}`),
    'Saving yours keeps their other changes.',
  ];
  return <Message warning={lines.join('\n')} />;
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
    if (map && geometry.type === 'Polygon' && hasEditableCorners({ geometry })) {
      stop = editCorners(map, geometry.coordinates[0], (shape) => {
        draft.value = shape;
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
  if (!hasShape(shape)) return 'This fence has no shape on the map.';
  if (shape.geometry.type === 'Point') return 'Drag the handles on the map to move or resize it.';
  return hasEditableCorners(shape)
    ? 'Drag its corners on the map. A small dot adds a corner, and a right click removes one.'
    : 'This shape cannot be redrawn here. To change it, import it again with the same id.';
}
