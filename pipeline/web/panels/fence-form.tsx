import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Fence, FenceRule } from '../../../schemas/fence.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { liveMap } from '../map/camera.ts';
import { addCircleHandles } from '../map/circle-handles.ts';
import { editCorners, hasEditableCorners } from '../map/drawing.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Form, Segments } from '../parts/form.tsx';
import { Message } from '../parts/message.tsx';
import { NumberField } from '../parts/parsed-fields.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { draft, type Shape } from '../state/draft.ts';
import { refreshFences } from '../state/in-view.ts';
import { goBack, open } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { RULES, shapeName } from '../text/wording.ts';
import { Destinations } from './destinations.tsx';
import { FenceOptions } from './fence-options.tsx';

const RULE_NAMES = Object.fromEntries(Object.entries(RULES).map(([rule, { name }]) => [rule, name]));

/** What the form does not show, such as a schedule, is saved as it was. */
export function FenceForm({ fence }: { fence: Fence }): JSX.Element {
  const [edited, setEdited] = useState(fence);
  const change = (fields: Partial<Fence>): void => setEdited((before) => ({ ...before, ...fields }));
  const shape = useDraft(fence);
  const action = useAction();
  const isNew = fence.id === '';

  const save = async (): Promise<void> => {
    const { id, owner, notify } = edited;
    const body = { ...edited, ...shape, id: id || undefined, notify: notify?.length ? notify : undefined };
    const saved = await api<Fence & { warnings?: string[] }>(isNew ? 'fences' : pathOf('fences', id), {
      method: isNew ? 'POST' : 'PUT',
      query: { owner },
      body,
    });
    announce(`Saved ${saved.name}.`, saved.warnings);
    refreshFences();
    goBack();
    open({ kind: 'fence', id: saved.id, owner: saved.owner });
  };
  const resize = (radiusMeters: number | undefined): void => {
    if (radiusMeters && radiusMeters > 0) draft.value = { ...shape, radiusMeters };
  };
  return (
    <Sheet title={isNew ? 'New fence' : 'Edit fence'} subtitle={shapeName(shape)}>
      <Form onSubmit={() => action.run(save)}>
        <p class="hint">{shapingHint(fence)}</p>
        <Field label="Name" required value={edited.name} onValue={(name) => change({ name })} />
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
          value={edited.notify ?? []}
          onValue={(notify) => change({ notify })}
        />
        <FenceOptions fence={edited} isNew={isNew} onChange={change} />
        <div class="stack tight pinned">
          <Message error={action.error} />
          <div class="actions">
            <Button look="primary" isBusy={action.isBusy}>
              Save fence
            </Button>
            <Button onClick={goBack}>Cancel</Button>
          </div>
        </div>
      </Form>
    </Sheet>
  );
}

/** Puts the shape on the map with its handles, and gives it as the user has left it. */
function useDraft({ geometry, radiusMeters }: Fence): Shape {
  const map = liveMap.value;
  const [isDrafted, setIsDrafted] = useState(false);
  useLayoutEffect(() => {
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
  return (isDrafted && draft.value) || { geometry, radiusMeters };
}

function shapingHint(shape: Shape): string {
  if (shape.geometry.type === 'Point') return 'Drag the handles on the map to move or resize it.';
  return hasEditableCorners(shape)
    ? 'Drag its corners on the map. A small dot adds a corner, and a right click removes one.'
    : 'This shape cannot be redrawn here. To change it, import it again with the same id.';
}
