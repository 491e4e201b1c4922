import { FileUp } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { FenceFileQuery, FenceFileReceipt } from '../../../schemas/fence-import.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import { api } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { showBounds } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Check, Field, Form, Select } from '../parts/form.tsx';
import { Message } from '../parts/message.tsx';
import { NumberField } from '../parts/parsed-fields.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { refreshFences } from '../state/in-view.ts';
import { session } from '../state/session.ts';
import { counted } from '../text/figures.ts';

type Options = FenceFileQuery & { owner?: string };

/** The readers' messages name options as the command line spells them. These are the same options here. */
const LABELS = {
  radius: 'Radius (m)',
  'id-field': 'Id field',
  'name-field': 'Name field',
  'id-prefix': 'Id prefix',
  encoding: 'Encoding',
  'no-ids': "Ignore the file's ids",
  'skip-invalid': 'Skip bad fences',
  'swap-axes': 'Swap latitude and longitude',
  replace: 'Replace fences with the same number',
} as const;
const ENCODINGS = { 'utf-8': 'UTF-8', 'windows-1252': 'Windows-1252', 'utf-16le': 'UTF-16' };

export function FenceImport({ dropped }: { dropped?: File }): JSX.Element {
  const [file, setFile] = useState(dropped);
  const [options, setOptions] = useState<Options>({});
  const [receipt, setReceipt] = useState<FenceFileReceipt>();
  const action = useAction();
  const send = (): void =>
    action.run(async () => {
      if (!file) return;
      setReceipt(undefined);
      if (file.size > LIMITS.bodyBytes) {
        throw new Error(`it is over ${LIMITS.bodyBytes / 2 ** 20} MiB: load it with fenceline import`);
      }
      const answer = await api<FenceFileReceipt>('fence-files', {
        method: 'POST',
        query: options,
        body: file,
      });
      setReceipt(answer);
      refreshFences();
      if (answer.bounds) showBounds(answer.bounds);
    });
  useEffect(() => file && send(), [file]);
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    setFile(input.files?.[0]);
    // So that the same file can be chosen again once it is mended.
    input.value = '';
  };
  const mayTryAgain = file && (action.error || action.isBusy || receipt?.skipped);
  return (
    <Sheet title="Import fences" subtitle="GeoJSON, KML or CSV, gzipped or not">
      <Form onSubmit={send}>
        <label class="file-picker" aria-busy={action.isBusy}>
          <FileUp size={22} />
          <strong>{file?.name ?? 'Choose a file'}</strong>
          {action.isBusy ? 'Reading…' : file ? 'Choose or drop another' : 'or drop one anywhere on the page'}
          <input type="file" class="unseen" disabled={action.isBusy} onChange={choose} />
        </label>
        <Message error={action.error && `${file?.name}: ${inPageTerms(action.error)}`} />
        {receipt && <Receipt receipt={receipt} />}
        <details class="more" open={Boolean(mayTryAgain) && !action.isBusy}>
          <summary>How to read it</summary>
          <OptionFields options={options} onChange={(changed) => setOptions({ ...options, ...changed })} />
        </details>
        {Boolean(mayTryAgain) && (
          <div class="stack pinned">
            <Button look="primary" isBusy={action.isBusy}>
              Import again
            </Button>
          </div>
        )}
      </Form>
    </Sheet>
  );
}

function Receipt({
  receipt: { saved, skipped, reasons, warnings },
}: {
  receipt: FenceFileReceipt;
}): JSX.Element {
  const skips = skipped > 0 ? [`Skipped ${counted(skipped, 'record')}:`, ...reasons] : [];
  return (
    <>
      <p role="status" class="message good">
        Imported {counted(saved, 'fence')}.
      </p>
      <Message warning={inPageTerms([...skips, ...warnings].join('\n'))} />
    </>
  );
}

function OptionFields({
  options,
  onChange,
}: {
  options: Options;
  onChange(changed: Options): void;
}): JSX.Element {
  const text = (label: string, name: 'idField' | 'nameField' | 'idPrefix' | 'owner'): JSX.Element => (
    <Field label={label} value={options[name]} onValue={(value) => onChange({ [name]: value })} />
  );
  const check = (label: string, name: 'noIds' | 'skipInvalid' | 'swapAxes' | 'replace'): JSX.Element => (
    <Check label={label} value={options[name]} onValue={(value) => onChange({ [name]: value })} />
  );
  return (
    <div class="stack">
      <div class="pair">
        <NumberField
          label={LABELS.radius}
          value={options.radiusMeters}
          onValue={(radiusMeters) => onChange({ radiusMeters })}
        />
        <Select
          label={LABELS.encoding}
          options={ENCODINGS}
          value={options.encoding ?? 'utf-8'}
          onValue={(encoding) => onChange({ encoding })}
        />
        {text(LABELS['name-field'], 'nameField')}
        {text(LABELS['id-field'], 'idField')}
        {text(LABELS['id-prefix'], 'idPrefix')}
        {session.value?.owner === undefined && text('Owner', 'owner')}
      </div>
      {check(LABELS['skip-invalid'], 'skipInvalid')}
      {check(LABELS['swap-axes'], 'swapAxes')}
      {check(LABELS['no-ids'], 'noIds')}
      {check(LABELS.replace, 'replace')}
    </div>
  );
}

function inPageTerms(message: string): string {
  return message.replace(/(add )?--([a-z-]+)( [A-Z]+\b)?/g, (whole, add, name: string) => {
    if (name === 'projection') return 'fenceline import --projection';
    return Object.hasOwn(LABELS, name)
      ? `${add ? 'tick ' : ''}“${LABELS[name as keyof typeof LABELS]}”`
      : whole;
  });
}
