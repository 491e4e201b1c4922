import { KeyRound, Plus, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Key, ListedKey } from '../../../schemas/key.ts';
import { api, pathOf } from '../client/api.ts';
import { usePages } from '../client/paging.ts';
import { Button } from '../parts/buttons.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Segments } from '../parts/form.tsx';
import { Empty } from '../parts/message.tsx';
import { PagedList } from '../parts/paged-list.tsx';
import { Badge } from '../parts/rows.tsx';
import { SearchBox } from '../parts/search-box.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { open } from '../state/navigation.ts';
import { announce } from '../state/notice.ts';
import { capitalised, moment } from '../text/figures.ts';

const REFRESH_MS = 10_000;
const GROUPS = { '': 'All', 'admin,owner,viewer': 'People', device: 'Devices' };

export function KeyList(): JSX.Element {
  const [q, setQ] = useState('');
  const [role, setRole] = useState<keyof typeof GROUPS>('');
  const pages = usePages<ListedKey>('keys', { q, role }, REFRESH_MS);
  const empty = (
    <Empty icon={KeyRound} title={q || role ? 'No key matches' : 'No keys yet'}>
      <p>Give each person a key of their own. Its name says who acknowledged an alert.</p>
    </Empty>
  );
  return (
    <Sheet
      title="Keys"
      aside={
        <Button look="primary" icon={Plus} onClick={() => open({ kind: 'new-key' })}>
          New key
        </Button>
      }
    >
      <div class="stack tight">
        <SearchBox label="Find a key" onSearch={setQ} />
        <Segments label="Whose keys" hidesLabel options={GROUPS} value={role} onValue={setRole} />
      </div>
      <PagedList pages={pages} label="Keys" class="stack tight" empty={empty}>
        {(listed) => <KeyTile key={listed.id} listed={listed} onRevoked={pages.refresh} />}
      </PagedList>
    </Sheet>
  );
}

export function expiryText({ expiresAt, expired }: Pick<ListedKey, 'expiresAt' | 'expired'>): string {
  return expiresAt ? `${expired ? 'Expired' : 'Expires'} ${moment(expiresAt)}` : 'Never expires';
}

function KeyTile({ listed, onRevoked }: { listed: ListedKey; onRevoked(): void }): JSX.Element {
  const name = listed.name || `Key ${listed.id}`;
  const revoke = async (): Promise<void> => {
    await api(pathOf('keys', listed.id), { method: 'DELETE' });
    announce(`Revoked ${name}.`);
    onRevoked();
  };
  return (
    <li class="tile key">
      <header>
        <strong>{name}</strong>
        {listed.current && <Badge tone="good">Yours</Badge>}
        {listed.expired && <Badge tone="warning">Expired</Badge>}
      </header>
      <p>
        {reachText(listed)}
        <br />
        Made {moment(listed.createdAt)} · {expiryText(listed)}
      </p>
      <Confirm
        icon={Trash2}
        labels={['Revoke', 'Revoke for good', 'Keep it']}
        consequence={
          listed.current
            ? 'You signed in with this key. You will be signed out, and will need another to come back.'
            : 'It stops working at once. Keys that were made with it go on working.'
        }
        onConfirm={revoke}
      />
    </li>
  );
}

function reachText({ role, owner, vehicleId }: Key): string {
  return `${capitalised(role)} · ${vehicleId ?? owner ?? 'all owners'}`;
}
