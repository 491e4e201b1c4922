import { Link2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Link, NewLink } from '../../../schemas/link.ts';
import { api, connection, pathOf } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { usePages } from '../client/paging.ts';
import { Button } from '../parts/buttons.tsx';
import { CopyField } from '../parts/copy-field.tsx';
import { Field, Form, Select } from '../parts/form.tsx';
import { useFormAction } from '../parts/form-errors.ts';
import { Message } from '../parts/message.tsx';
import { PagedList } from '../parts/paged-list.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { announce } from '../state/notice.ts';
import { moment } from '../text/figures.ts';

/** By their hours. The server's default is left to it, since that also heeds when this key expires. */
const LIFETIMES: Record<string, string> = { 1: '1 hour', 8: '8 hours', 24: '24 hours', 168: '7 days' };
const DEFAULT_HOURS = '24';

export type LinksProps = Pick<Link, 'vehicleId' | 'orderId' | 'owner'>;

/** Makes, lists and revokes the links to one vehicle or order. */
export function Links({ vehicleId, orderId, owner }: LinksProps): JSX.Element {
  const pages = usePages<Link>('links', { vehicleId, orderId, owner });
  const [made, setMade] = useState<NewLink>();
  const [name, setName] = useState('');
  const [hours, setHours] = useState(DEFAULT_HOURS);
  const action = useFormAction();
  const make = async (): Promise<void> => {
    const expiresAt = hours === DEFAULT_HOURS ? undefined : new Date(Date.now() + Number(hours) * 3_600_000);
    const body = { vehicleId, orderId, name: name.trim() || undefined, expiresAt };
    setMade(await api<NewLink>('links', { method: 'POST', body, query: { owner } }));
    setName('');
    pages.refresh();
  };
  const forget = ({ id }: Link): void => {
    setMade((shown) => (shown?.id === id ? undefined : shown));
    pages.refresh();
  };
  return (
    <Sheet
      title="Share a link"
      subtitle={vehicleId === undefined ? `Order ${orderId}` : vehicleLabel(vehicleId)}
    >
      <Form action={action} onSubmit={() => action.run(make)}>
        <p class="hint">
          {vehicleId === undefined
            ? 'Whoever has the link sees where the courier is now, while the order is assigned. It ends with the order.'
            : 'Whoever has the link sees where this vehicle is now, and nothing else. They need no key.'}
        </p>
        <div class="pair">
          <Field label="Who it is for" name="name" placeholder="Optional" value={name} onValue={setName} />
          <Select label="Lasts" options={LIFETIMES} value={hours} onValue={setHours} />
        </div>
        <Message error={action.error} />
        <Button look={made ? undefined : 'primary'} icon={Link2} isBusy={action.isBusy}>
          Make a link
        </Button>
      </Form>
      {made && <MadeLink key={made.id} url={made.url ?? connection.url + made.path} />}
      <Section title="Links that work">
        <PagedList
          pages={pages}
          class="stack tight"
          label="Links"
          empty={<p class="hint">There are none.</p>}
        >
          {(link) => <LinkTile key={link.id} link={link} onRevoked={() => forget(link)} />}
        </PagedList>
      </Section>
    </Sheet>
  );
}

function MadeLink({ url }: { url: string }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    box.current?.querySelector('input')?.focus();
    box.current?.scrollIntoView({ block: 'nearest' });
  }, []);
  const { hostname } = new URL(url);
  const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
  return (
    <div ref={box} class="stack tight">
      <CopyField label="The new link" value={url} />
      <p class="hint">Copy it now: it is shown only this once.</p>
      {isLocal && (
        <Message
          warning={`${hostname} works only on this computer. Start Fenceline with --public-url set to an address that customers can reach.`}
        />
      )}
    </div>
  );
}

function LinkTile({ link, onRevoked }: { link: Link; onRevoked(): void }): JSX.Element {
  const action = useAction();
  const revoke = async (): Promise<void> => {
    await api(pathOf('links', link.id), { method: 'DELETE' });
    announce('The link is revoked.');
    onRevoked();
  };
  return (
    <li class="tile">
      <header>
        <strong>{link.name || 'Unnamed link'}</strong>
        <Button look="quiet" isBusy={action.isBusy} onClick={() => action.run(revoke)}>
          Revoke
        </Button>
      </header>
      <p>
        Made {moment(link.createdAt)} · expires {moment(link.expiresAt)}
      </p>
      <Message error={action.error} />
    </li>
  );
}
