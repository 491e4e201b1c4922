import { FileUp } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { FenceFileReceipt } from '../../../schemas/fence-import.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import { api } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { hasStatus } from '../client/save-fence.ts';
import { type Upload, uploadsOf } from '../client/uploads.ts';
import { showBounds } from '../map/camera.ts';
import { Button } from '../parts/buttons.tsx';
import { Form } from '../parts/form.tsx';
import { Message } from '../parts/message.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { refreshFences } from '../state/in-view.ts';
import { useUnsavedGuard } from '../state/unsaved.ts';
import { counted } from '../text/figures.ts';
import { inPageTerms, OptionFields, type Options } from './import-options.tsx';
import { ImportPlan } from './import-plan.tsx';

/** What became of a file. With no receipt, the user left it out. */
interface Finished {
  name: string;
  receipt?: FenceFileReceipt;
}

/** Files are taken one after another, so each preview allows for the files before it. */
export function FenceImport({ dropped = [] }: { dropped?: File[] }): JSX.Element {
  const [files, setFiles] = useState(() => uploadsOf(dropped));
  const [finished, setFinished] = useState<Finished[]>([]);
  const file = files[finished.length];
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    setFiles(uploadsOf([...(input.files ?? [])]));
    setFinished([]);
    // So that the same file can be chosen again once it is mended.
    input.value = '';
  };
  return (
    <Sheet title="Import fences" subtitle="GeoJSON, KML, KMZ, Shapefile, CSV, XLSX and more">
      <div class="stack">
        {finished.map(({ name, receipt }, place) => (
          <p key={place} role="status" class={`message ${receipt ? 'good' : 'plain'}`}>
            {name}: {receipt ? `Imported ${counted(receipt.saved, 'fence')}.` : 'Left out.'}
          </p>
        ))}
        {file ? (
          // The key gives each file fresh options: what mended one file would spoil the next.
          <FileImport
            key={file}
            file={file}
            place={files.length > 1 ? `File ${finished.length + 1} of ${files.length}` : undefined}
            onFinish={(receipt) => setFinished([...finished, { name: file.name, receipt }])}
          />
        ) : (
          <label class="file-picker">
            <FileUp size={22} />
            <strong>Choose files</strong>
            or drop them anywhere on the page
            <input type="file" multiple class="unseen" onChange={choose} />
          </label>
        )}
      </div>
    </Sheet>
  );
}

interface FileProps {
  file: Upload;
  place?: string;
  onFinish(receipt?: FenceFileReceipt): void;
}

function FileImport({ file, place, onFinish }: FileProps): JSX.Element {
  const [options, setOptions] = useState<Options>({});
  const [previewed, setPreviewed] = useState<{
    options: Options;
    plan: FenceFileReceipt;
    wasStale: boolean;
  }>();
  const plan = previewed?.options === options ? previewed.plan : undefined;
  const action = useAction();
  useUnsavedGuard(Object.keys(options).length > 0);
  const send = async (query: Options): Promise<FenceFileReceipt> =>
    api('fence-files', { method: 'POST', query: { ...options, ...query }, body: await file.body() });

  const preview = async (wasStale = false): Promise<void> => {
    if (file.size > LIMITS.bodyBytes)
      throw new Error(`It is over ${LIMITS.bodyBytes / 2 ** 20} MiB: load it with fenceline import.`);
    setPreviewed(undefined);
    const answer = await send({ preview: true });
    setPreviewed({ options, plan: answer, wasStale });
    if (answer.bounds) showBounds(answer.bounds);
  };
  const save = async ({ stamp }: FenceFileReceipt): Promise<void> => {
    try {
      onFinish(await send({ stamp }));
      refreshFences();
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      await preview(true);
    }
  };
  useEffect(() => action.run(preview), []);
  // Changing an option scrolls the answer out of sight.
  const heading = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (plan || action.error) heading.current?.scrollIntoView({ block: 'start' });
  }, [plan, action.error]);

  const skips = plan?.skipped ? [`Skips ${counted(plan.skipped, 'record')}:`, ...plan.reasons] : [];
  const stale =
    plan && previewed?.wasStale
      ? ['Some of these fences have just changed. This is what would happen now.']
      : [];
  const needsOptions = Boolean(action.error || plan?.skipped) || Object.keys(options).length > 0;
  return (
    <Form onSubmit={() => action.run(() => (plan ? save(plan) : preview()))}>
      <div class="file-name" ref={heading}>
        {place && <span class="eyebrow">{place}</span>}
        <h3>{file.name}</h3>
      </div>
      {action.isBusy && !plan && <p class="hint">Reading…</p>}
      <Message error={action.error && inPageTerms(action.error)} />
      <Message warning={inPageTerms([...stale, ...skips, ...(plan?.warnings ?? [])].join('\n'))} />
      {plan && <ImportPlan plan={plan} />}
      <details class="more" open={needsOptions}>
        <summary>How to read it</summary>
        <OptionFields options={options} onChange={(changed) => setOptions({ ...options, ...changed })} />
      </details>
      <div class="actions pinned">
        <Button look="primary" isBusy={action.isBusy}>
          {plan ? 'Import' : 'Check again'}
        </Button>
        {/* An import that is under way cannot be called back. */}
        {!(plan && action.isBusy) && <Button onClick={() => onFinish()}>Leave it out</Button>}
      </div>
    </Form>
  );
}
