import { Send } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Delivery } from '../../../schemas/delivery.ts';
import { usePages } from '../client/paging.ts';
import { Select } from '../parts/form.tsx';
import { Empty } from '../parts/message.tsx';
import { NoneFound, PagedList } from '../parts/paged-list.tsx';
import type { Subject } from '../parts/subject-picker.tsx';
import { DeliveryCard, OUTCOMES } from './deliveries.tsx';

const STATUSES: Record<string, string> = {
  '': 'All messages',
  'failed,pending,unconfigured,held': 'All that have not arrived',
  ...Object.fromEntries(Object.entries(OUTCOMES).map(([status, { name }]) => [status, name])),
  pending: 'Sending or retrying',
};

export function MessageList({ subject }: { subject?: Subject }): JSX.Element {
  const [status, setStatus] = useState('');
  const pages = usePages<Delivery>('deliveries', { ...subject?.query, status, order: 'desc' });
  return (
    <>
      <div class="toolbar">
        <Select label="Which messages" hidesLabel options={STATUSES} value={status} onValue={setStatus} />
      </div>
      <div class="scroller">
        <PagedList
          pages={pages}
          label="Messages"
          class="stack tight"
          holdsBy={({ id }) => id}
          empty={subject || status ? <NoneFound noun="message" /> : <NoMessages />}
        >
          {(delivery) => (
            <DeliveryCard key={delivery.id} delivery={delivery} linksToAlert onChange={pages.refresh} />
          )}
        </PagedList>
      </div>
    </>
  );
}

function NoMessages(): JSX.Element {
  return (
    <Empty icon={Send} title="No messages yet">
      <p>
        Give a fence or a tether someone to notify. Each text, e-mail and webhook then shows here, with
        whether it arrived.
      </p>
    </Empty>
  );
}
