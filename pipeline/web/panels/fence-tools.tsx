import { ListChecks, Plus, Trash2, Upload } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { DeletedFences } from '../../../schemas/fence-query.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import type { Page } from '../../../schemas/query.ts';
import { api, type Query } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Message } from '../parts/message.tsx';
import { refreshFences } from '../state/in-view.ts';
import { type FenceRef, markedFences, setMarks } from '../state/marked-fences.ts';
import { open } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { mayEdit } from '../state/session.ts';
import { counted } from '../text/figures.ts';

/** So that one owner's go in one request, which deletes all or none. */
const MAX_MARKED = LIMITS.itemsPerRequest;

interface ToolsProps {
  /** The list's route, and its present search. */
  path: string;
  query: Query;
  onDeleted(): void;
}

/** The buttons over the list of fences. */
export function FenceTools(props: ToolsProps): JSX.Element | null {
  useEffect(() => stopMarking, []);
  if (!mayEdit.value) return null;
  if (markedFences.value) return <SelectionBar {...props} marked={[...markedFences.value.values()]} />;
  const startMarking = (): void => {
    markedFences.value = new Map();
  };
  return (
    <div class="toolbar actions">
      <Button icon={Plus} onClick={() => open({ kind: 'fence-kinds' })}>
        New fence
      </Button>
      <Button icon={Upload} onClick={() => open({ kind: 'import' })}>
        Import
      </Button>
      <Button icon={ListChecks} onClick={startMarking}>
        Select
      </Button>
    </div>
  );
}

function SelectionBar({ path, query, onDeleted, marked }: ToolsProps & { marked: FenceRef[] }): JSX.Element {
  const action = useAction();
  const fences = counted(marked.length, 'fence');
  const markAll = async (): Promise<void> =>
    setMarks(await readAll(path, query, MAX_MARKED - marked.length), true);
  const remove = async (): Promise<void> => {
    const deleted = await deleteFences(marked).finally(() => {
      refreshFences();
      onDeleted();
    });
    announce(`Deleted ${counted(deleted, 'fence')}.`);
    stopMarking();
  };
  return (
    <div class="toolbar stack tight">
      <div class="selection">
        <strong role="status">{fences} selected</strong>
        <Button look="quiet" isBusy={action.isBusy} onClick={() => action.run(markAll)}>
          {Object.values(query).some(Boolean) ? 'Select all found' : 'Select all'}
        </Button>
        <Button look="quiet" onClick={stopMarking}>
          Cancel
        </Button>
      </div>
      <Message error={action.error} />
      {marked.length > 0 && (
        // Another selection is another question.
        <Confirm
          key={marked.length}
          icon={Trash2}
          labels={['Delete', `Delete ${fences}`, 'Keep them']}
          consequence="This includes those selected on other pages and in other searches. Their open visits end, and nobody is notified. Their history stays."
          onConfirm={remove}
        />
      )}
    </div>
  );
}

function stopMarking(): void {
  markedFences.value = undefined;
}

async function readAll(path: string, query: Query, most: number): Promise<FenceRef[]> {
  const found: FenceRef[] = [];
  let cursor: string | undefined;
  do {
    const page = await api<Page<FenceRef>>(path, { query: { ...query, limit: LIMITS.pageSize, cursor } });
    if (found.push(...page.items) > most)
      throw new Error(`At most ${counted(MAX_MARKED, 'fence')} can be selected. Narrow the search.`);
    cursor = page.next ?? undefined;
  } while (cursor);
  return found;
}

/** A request reaches the fences of one owner. After a failure, repeating them all is harmless. */
async function deleteFences(fences: FenceRef[]): Promise<number> {
  let deleted = 0;
  for (const owner of new Set(fences.map((fence) => fence.owner))) {
    const own = fences.filter((fence) => fence.owner === owner);
    const body = { ids: own.map(({ id }) => id) };
    deleted += (await api<DeletedFences>('fences/delete', { method: 'POST', query: { owner }, body }))
      .deleted;
  }
  return deleted;
}
