import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { DEFAULT_MARGIN_METERS, type Fence } from '../../../schemas/fence.ts';
import { pathOf } from '../client/api.ts';
import { useResource } from '../client/hooks.ts';
import { Waiting } from '../parts/message.tsx';
import { Sheet } from '../parts/sheet.tsx';
import type { Shape } from '../state/draft.ts';
import type { PanelKinds } from '../state/navigation.ts';
import { mayEdit } from '../state/session.ts';
import { DrawGuide } from './draw-guide.tsx';
import { FenceDetail } from './fence-detail.tsx';
import { FenceForm } from './fence-form.tsx';
import { FenceImport } from './fence-import.tsx';

export type SetupDetail =
  | { kind: 'fence'; id: string; owner?: string }
  | { kind: 'edit'; id: string; owner?: string }
  | { kind: 'new-fence'; shape: Shape }
  | { kind: 'draw'; shape: 'circle' | 'polygon' }
  | { kind: 'import'; files?: File[] }
  | { kind: 'keys' }
  | { kind: 'add-vehicle' };

const FORM = { isForm: true, isAllowed: () => mayEdit.value };

/** The panels that set things up. */
export const SETUP_PANELS: PanelKinds<SetupDetail> = {
  fence: { View: FenceDetail, needs: ['id'] },
  edit: { ...FORM, View: StoredFenceForm, needs: ['id'], isShaping: true },
  'new-fence': { ...FORM, View: NewFenceForm, needs: ['shape'], isShaping: true },
  draw: { ...FORM, View: ({ shape }) => <DrawGuide kind={shape} />, needs: ['shape'], isShaping: true },
  import: { ...FORM, View: ({ files }) => <FenceImport dropped={files} /> },
  keys: { View: () => <Sheet title="Keys">{null}</Sheet>, isAllowed: () => false },
  'add-vehicle': { View: () => <Sheet title="Add a vehicle">{null}</Sheet>, isAllowed: () => false },
};

/** The form keeps the fence as it first loaded, to tell the user's changes from those of others. */
function StoredFenceForm({ id, owner }: { id: string; owner?: string }): JSX.Element {
  const [opened, setOpened] = useState<Fence>();
  return opened ? <FenceForm fence={opened} /> : <LoadingFence id={id} owner={owner} onLoad={setOpened} />;
}

function LoadingFence(props: { id: string; owner?: string; onLoad(fence: Fence): void }): JSX.Element {
  const { value, error } = useResource<Fence>(pathOf('fences', props.id), { owner: props.owner });
  useEffect(() => value && props.onLoad(value), [value]);
  return (
    <Sheet title="Edit fence">
      <Waiting error={error} />
    </Sheet>
  );
}

/** A fence with an empty id is new. */
function NewFenceForm({ shape }: { shape: Shape }): JSX.Element {
  return (
    <FenceForm fence={{ id: '', name: '', rule: 'watch', marginMeters: DEFAULT_MARGIN_METERS, ...shape }} />
  );
}
