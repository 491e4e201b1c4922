import { QrCode as QrCodeIcon } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { LIMITS } from '../../../schemas/limits.ts';
import type { LiveVehicle } from '../../../schemas/live-vehicle.ts';
import { api, pathOf } from '../client/api.ts';
import { useAction, useResource } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { CopyField } from '../parts/copy-field.tsx';
import { Field, Fold, Form, Segments } from '../parts/form.tsx';
import { Message, Waiting } from '../parts/message.tsx';
import { QrCode } from '../parts/qr-code.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { session } from '../state/session.ts';
import { moment } from '../text/figures.ts';
import {
  addressWarning,
  PHONE_APPS,
  type PhoneApp,
  type PhoneSettings,
  phoneSettings,
  readServerAddress,
} from '../text/phone-settings.ts';

const ADDRESS_ITEM = 'fenceline.phone-address';
const STEPS: Record<PhoneApp, string[]> = {
  traccar: [
    'Install Traccar Client on the phone.',
    'In its settings, press the QR button and scan this code.',
    'Turn tracking on.',
  ],
  owntracks: [
    'Install OwnTracks on the phone.',
    'In its settings, allow configuration by URL. Newer versions start with that off.',
    "Scan this code with the phone's camera, and accept the settings.",
  ],
};

/** Makes a device key, and shows it with the server's address as a QR code. */
export function PhoneSetup({ vehicleId }: { vehicleId: string }): JSX.Element {
  const { value: vehicle, error } = useResource<LiveVehicle>(pathOf('vehicles', vehicleId));
  const [app, setApp] = useState<PhoneApp>('traccar');
  const [address, setAddress] = useState(
    () => localStorage.getItem(ADDRESS_ITEM) ?? session.value?.publicUrl ?? new URL('.', location.href).href,
  );
  const [made, setMade] = useState<{ key: string; expiresAt?: string; reportedBefore?: string }>();
  const action = useAction();
  const server = readServerAddress(address.trim());
  const name = vehicle?.name ?? vehicleId;
  const makeKey = async (): Promise<void> => {
    const body = { role: 'device', vehicleId, name: `Phone of ${name}`.slice(0, LIMITS.nameLength) };
    const { key, expiresAt } = await api<{ key: string; expiresAt?: string }>('keys', {
      method: 'POST',
      body,
    });
    setMade({ key, expiresAt, reportedBefore: vehicle?.timestamp });
  };
  const changeAddress = (typed: string): void => {
    setAddress(typed);
    if (typed) localStorage.setItem(ADDRESS_ITEM, typed);
    else localStorage.removeItem(ADDRESS_ITEM);
  };
  const reportedAt = vehicle?.timestamp !== made?.reportedBefore && vehicle?.timestamp;
  return (
    <Sheet title="Connect a phone" subtitle={name}>
      <Form onSubmit={() => made || action.run(makeKey)}>
        <Segments label="App" options={PHONE_APPS} value={app} onValue={setApp} />
        <Field
          label="Address that the phone calls"
          type="url"
          required
          maxLength={200}
          value={address}
          onValue={changeAddress}
        />
        <Message
          warning={server ? addressWarning(server) : 'Give an address that starts with https:// or http://.'}
        />
        <Message error={action.error} />
        {!vehicle && <Waiting error={error} />}
        {vehicle && !made && (
          <>
            <Button look="primary" icon={QrCodeIcon} isBusy={action.isBusy}>
              Make the code
            </Button>
            <p class="hint">
              This makes a key that can report for this vehicle and nothing else. Revoke it under Keys.
            </p>
          </>
        )}
      </Form>
      {made && server && (
        <Code
          app={app}
          settings={phoneSettings(app, server, vehicleId, made.key)}
          reportedAt={reportedAt || undefined}
        />
      )}
      <Message
        warning={made?.expiresAt && `The phone's key expires with yours: ${moment(made.expiresAt)}.`}
      />
    </Sheet>
  );
}

function Code({
  app,
  settings,
  reportedAt,
}: {
  app: PhoneApp;
  settings: PhoneSettings;
  reportedAt?: string;
}): JSX.Element {
  return (
    <div class="stack">
      <QrCode text={settings.link} label={`Settings for ${PHONE_APPS[app]}`} />
      <p role="status" class={`message ${reportedAt ? 'good' : 'plain'}`}>
        {reportedAt
          ? `It is on the map. Its last position is from ${moment(reportedAt)}.`
          : 'Waiting for a position…'}
      </p>
      <ol class="steps">
        {STEPS[app].map((step) => (
          <li key={step}>{step}</li>
        ))}
      </ol>
      <p class="hint">
        The code holds the key, so show it to nobody else. It is gone when you leave this panel.
      </p>
      {app === 'owntracks' && (
        <a class="button" href={settings.link}>
          Open in OwnTracks on this device
        </a>
      )}
      <Fold title="Type the settings in instead">
        {Object.entries(settings.fields).map(([label, value]) => (
          <CopyField key={label} label={label} value={value} />
        ))}
      </Fold>
    </div>
  );
}
