import { Anchor } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { type Fence, tetherId } from '../../../schemas/fence.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction, useResource } from '../client/hooks.ts';
import { showShape } from '../map/camera.ts';
import { circleOf } from '../map/drawing.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Message } from '../parts/message.tsx';
import { Row } from '../parts/rows.tsx';
import { Section } from '../parts/sheet.tsx';
import { draft } from '../state/draft.ts';
import { refreshFences } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { mayEdit } from '../state/session.ts';
import { distance } from '../text/figures.ts';

interface TetherProps {
  vehicleId: string;
  owner?: string;
  place: { latitude: number; longitude: number };
}

/** The vehicle's tether, or the form that makes one. */
export function Tether(props: TetherProps): JSX.Element | null {
  const {
    value: tether,
    isMissing,
    refresh,
  } = useResource<Fence>(pathOf('fences', tetherId(props.vehicleId)));
  if (!tether && !(isMissing && mayEdit.value)) return null;
  const phoneNumber = tether?.notify?.find(({ sms }) => sms)?.sms;
  return (
    <Section title="Tether">
      {tether ? (
        <ul class="rows">
          <Row
            icon={Anchor}
            tone="good"
            title={`Tethered within ${distance(tether.radiusMeters ?? 0)}`}
            subtitle={phoneNumber ? `Texts ${phoneNumber}` : 'Texts nobody'}
            onOpen={() => open({ kind: 'fence', id: tether.id, owner: tether.owner })}
          />
        </ul>
      ) : (
        <TetherForm {...props} onSaved={refresh} />
      )}
    </Section>
  );
}

function TetherForm({ vehicleId, owner, place, onSaved }: TetherProps & { onSaved(): void }): JSX.Element {
  const [meters, setMeters] = useState('500');
  const [phoneNumber, setPhoneNumber] = useState('');
  const [isTouched, setIsTouched] = useState(false);
  const action = useAction();
  useEffect(() => {
    if (!isTouched || !(Number(meters) > 0)) return;
    draft.value = circleOf([place.longitude, place.latitude], Number(meters));
    return () => {
      draft.value = undefined;
    };
  }, [isTouched, meters, place.latitude, place.longitude]);

  const save = async (): Promise<void> => {
    // With no coordinates, the server centres it on the newest position. It is the vehicle's owner's.
    const body = { vehicleId, distance: Number(meters), phoneNumber };
    const saved = await api<Fence & { warnings?: string[] }>('fences', {
      method: 'POST',
      query: { owner },
      body,
    });
    announce('The tether is set.', saved.warnings);
    showShape(saved);
    refreshFences();
    onSaved();
  };
  return (
    <Form onSubmit={() => action.run(save)}>
      <p class="hint">Raise an alert, and send a text, if it strays from where it is now.</p>
      <div class="pair" onFocusIn={() => setIsTouched(true)}>
        <Field label="Distance (m)" type="number" min={1} required value={meters} onValue={setMeters} />
        <Field
          label="Phone number"
          type="tel"
          placeholder="+15125550100"
          value={phoneNumber}
          onValue={setPhoneNumber}
        />
      </div>
      <Message error={action.error} />
      <Button look="primary" icon={Anchor} isBusy={action.isBusy}>
        Tether here
      </Button>
    </Form>
  );
}
