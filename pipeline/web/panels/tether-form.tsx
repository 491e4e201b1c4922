import { Anchor } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Fence, tetherId } from '../../../schemas/fence.ts';
import type { ImportReceipt } from '../../../schemas/fence-import.ts';
import { api, pathOf } from '../client/api.ts';
import { hasStatus, type SavedFence } from '../client/save-fence.ts';
import { showShape } from '../map/camera.ts';
import { circleOf } from '../map/drawing.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Form } from '../parts/form.tsx';
import { useFormAction } from '../parts/form-errors.ts';
import { Message } from '../parts/message.tsx';
import { draft } from '../state/draft.ts';
import { refreshFences } from '../state/in-view.ts';
import { announce } from '../state/notice.ts';
import { useUnsavedGuard } from '../state/unsaved.ts';

const DEFAULT_METERS = '500';

interface FormProps {
  vehicleId: string;
  owner?: string;
  place: { latitude: number; longitude: number };
  /** One that someone else set while the form was being filled in. */
  rival?: Fence;
  isTouched: boolean;
  onTouch(): void;
  /** Reads the stored tether again. The form stays, with what was typed, until it `isDone`. */
  onChange(isDone: boolean): void;
}

export function TetherForm({
  vehicleId,
  owner,
  place,
  rival,
  isTouched,
  onTouch,
  onChange,
}: FormProps): JSX.Element {
  const [meters, setMeters] = useState(DEFAULT_METERS);
  const [phoneNumber, setPhoneNumber] = useState('');
  const action = useFormAction();
  useUnsavedGuard(isTouched && (meters !== DEFAULT_METERS || phoneNumber !== ''));
  useEffect(() => {
    if (!isTouched || !(Number(meters) > 0)) return;
    draft.value = circleOf([place.longitude, place.latitude], Number(meters));
    return () => {
      draft.value = undefined;
    };
  }, [isTouched, meters, place.latitude, place.longitude]);

  // With no coordinates, the server centres it on the newest position. It is the vehicle's owner's.
  const body = { vehicleId, distance: Number(meters), phoneNumber };
  const finish = (warnings?: string[]): void => {
    announce('The tether is set.', warnings);
    showShape(circleOf([place.longitude, place.latitude], body.distance));
    refreshFences();
    onChange(true);
  };
  const create = async (): Promise<void> => {
    try {
      const call = { method: 'PUT', query: { owner }, headers: { 'if-none-match': '*' }, body } as const;
      finish((await api<SavedFence>(pathOf('fences', tetherId(vehicleId)), call)).warnings);
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      onChange(false);
    }
  };
  // An import keeps all that the form does not state, such as the rival's other recipients.
  const change = async (): Promise<void> => {
    const items = [{ fence: body, unstated: ['name', 'rule', 'marginMeters', 'otherRecipients'] }];
    const call = { method: 'POST', query: { owner: rival?.owner }, body: { items } } as const;
    finish((await api<ImportReceipt>('fence-imports', call)).warnings);
  };
  return (
    <Form action={action} onSubmit={() => action.run(create)}>
      {/* While our own save is under way, the tether that appears may be ours. */}
      {rival && !action.isBusy ? (
        <Message warning="Someone else has just set the tether above. Yours is not saved." />
      ) : (
        <p class="hint">Raise an alert, and send a text, if it strays from where it is now.</p>
      )}
      <div class="pair" onFocusIn={onTouch}>
        <Field
          label="Distance (m)"
          name="distance"
          type="number"
          min={1}
          required
          value={meters}
          onValue={setMeters}
        />
        <Field
          label="Phone number"
          name="phoneNumber"
          type="tel"
          placeholder="+15125550100"
          value={phoneNumber}
          onValue={setPhoneNumber}
        />
      </div>
      <Message error={action.error} />
      {rival ? (
        <div class="actions">
          <Button look="danger" isBusy={action.isBusy} onClick={() => action.run(change)}>
            Change it to mine
          </Button>
          <Button onClick={() => onChange(true)}>Keep theirs</Button>
        </div>
      ) : (
        <Button look="primary" icon={Anchor} isBusy={action.isBusy}>
          Tether here
        </Button>
      )}
    </Form>
  );
}
