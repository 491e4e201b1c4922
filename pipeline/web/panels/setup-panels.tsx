import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { DEFAULT_MARGIN_METERS, type Fence } from '../../../schemas/fence.ts';
import type { Registration } from '../../../schemas/vehicle.ts';
import { pathOf, type Query } from '../client/api.ts';
import { useResource } from '../client/hooks.ts';
import type { DrawnKind } from '../map/drawing.ts';
import { Waiting } from '../parts/message.tsx';
import { Sheet } from '../parts/sheet.tsx';
import type { Place } from '../state/draft.ts';
import type { PanelKinds } from '../state/navigation.ts';
import { mayEdit } from '../state/session.ts';
import { DrawGuide } from './draw-guide.tsx';
import { FenceDetail } from './fence-detail.tsx';
import { FenceForm } from './fence-form.tsx';
import { FenceImport } from './fence-import.tsx';
import { FenceKinds } from './fence-kinds.tsx';
import { NewKey } from './key-form.tsx';
import { KeyList } from './key-list.tsx';
import { PhoneSetup } from './phone-setup.tsx';
import { VehicleForm } from './vehicle-form.tsx';

export type SetupDetail =
  | { kind: 'fence'; id: string; owner?: string }
  | { kind: 'edit'; id: string; owner?: string }
  | { kind: 'fence-kinds' }
  | { kind: 'new-fence'; place: Place }
  | { kind: 'draw'; shape: DrawnKind }
  | { kind: 'import'; files?: File[] }
  | { kind: 'keys' }
  | { kind: 'new-key' }
  | { kind: 'add-vehicle' }
  | { kind: 'edit-vehicle'; vehicleId: string }
  | { kind: 'phone'; vehicleId: string };

const FORM = { isForm: true, isAllowed: () => mayEdit.value };

/** The panels that set things up. */
export const SETUP_PANELS: PanelKinds<SetupDetail> = {
  fence: { View: FenceDetail, needs: ['id'] },
  edit: { ...FORM, View: StoredFenceForm, needs: ['id'], isShaping: true },
  'fence-kinds': { ...FORM, View: FenceKinds },
  'new-fence': { ...FORM, View: NewFenceForm, needs: ['place'], isShaping: true },
  draw: { ...FORM, View: DrawGuide, needs: ['shape'], isShaping: true },
  import: { ...FORM, View: ({ files }) => <FenceImport dropped={Array.isArray(files) ? files : []} /> },
  keys: { View: KeyList, isAllowed: FORM.isAllowed },
  'new-key': { ...FORM, View: NewKey },
  'add-vehicle': { ...FORM, View: () => <VehicleForm /> },
  'edit-vehicle': { ...FORM, View: StoredVehicleForm, needs: ['vehicleId'] },
  phone: { ...FORM, View: PhoneSetup, needs: ['vehicleId'] },
};

function StoredFenceForm({ id, owner }: { id: string; owner?: string }): JSX.Element {
  return (
    <Opened<Fence> title="Edit fence" path={pathOf('fences', id)} query={{ owner }}>
      {(fence) => <FenceForm fence={fence} />}
    </Opened>
  );
}

function StoredVehicleForm({ vehicleId }: { vehicleId: string }): JSX.Element {
  return (
    <Opened<Registration> title="Edit vehicle" path={pathOf('vehicles', vehicleId)}>
      {(vehicle) => <VehicleForm opened={vehicle} />}
    </Opened>
  );
}

/** A fence with an empty id is new. A mistyped address can make `place` a string, which stands for no place. */
function NewFenceForm({ place }: { place: Place }): JSX.Element {
  if (typeof place !== 'object') return <FenceKinds />;
  return (
    <FenceForm fence={{ id: '', name: '', rule: 'watch', marginMeters: DEFAULT_MARGIN_METERS, ...place }} />
  );
}

interface Source {
  title: string;
  path: string;
  query?: Query;
}

/** A form keeps its subject as it first loaded, to tell the user's changes from those of others. */
function Opened<Value>({
  children,
  ...source
}: Source & { children(value: Value): JSX.Element }): JSX.Element {
  const [opened, setOpened] = useState<Value>();
  return opened ? children(opened) : <Loading<Value> {...source} onLoad={setOpened} />;
}

function Loading<Value>({
  title,
  path,
  query,
  onLoad,
}: Source & { onLoad(value: Value): void }): JSX.Element {
  const { value, error } = useResource<Value>(path, query);
  useEffect(() => {
    if (value) onLoad(value);
  }, [value]);
  return (
    <Sheet title={title}>
      <Waiting error={error} />
    </Sheet>
  );
}
