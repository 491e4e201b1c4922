import { Package } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Order, OrderStatus } from '../../../schemas/order.ts';
import { usePages } from '../client/paging.ts';
import { Select } from '../parts/form.tsx';
import { Empty } from '../parts/message.tsx';
import { NoneFound, PagedList } from '../parts/paged-list.tsx';
import { Badge, Row, type Tone } from '../parts/rows.tsx';
import { SearchBox } from '../parts/search-box.tsx';
import { OPEN_STATUSES, vehicleLabel } from '../state/in-view.ts';
import { open } from '../state/navigation.ts';
import { capitalised, distance, moment } from '../text/figures.ts';

const TONES: Record<OrderStatus, Tone> = {
  searching: 'warning',
  offered: 'info',
  assigned: 'order',
  completed: 'good',
  cancelled: 'plain',
  expired: 'danger',
};

const STATUSES: Record<string, string> = {
  '': 'All orders',
  [OPEN_STATUSES.join()]: 'Open',
  ...Object.fromEntries(Object.keys(TONES).map((status) => [status, capitalised(status)])),
};

/** The latest change comes first, so an order that ends is seen to end. */
export function OrderList(): JSX.Element {
  const [q, setQ] = useState('');
  const [status, setStatus] = useState('');
  const pages = usePages<Order>('orders', { q, status, order: 'desc' });
  return (
    <>
      <div class="toolbar filters">
        <SearchBox label="Find an order" onSearch={setQ} />
        <Select label="Status" hidesLabel options={STATUSES} value={status} onValue={setStatus} />
      </div>
      <div class="scroller">
        <PagedList
          pages={pages}
          label="Orders"
          holdsBy={keyOf}
          empty={q || status ? <NoneFound noun="order" /> : <NoOrders />}
        >
          {(order) => <OrderRow key={keyOf(order)} order={order} />}
        </PagedList>
      </div>
    </>
  );
}

export function OrderBadge({ status }: Pick<Order, 'status'>): JSX.Element {
  return <Badge tone={TONES[status]}>{capitalised(status)}</Badge>;
}

function keyOf({ owner, orderId }: Order): string {
  return JSON.stringify([owner, orderId]);
}

function OrderRow({ order }: { order: Order }): JSX.Element {
  return (
    <Row
      icon={Package}
      tone="order"
      title={order.orderId}
      subtitle={progressOf(order)}
      aside={<OrderBadge status={order.status} />}
      onOpen={() => open({ kind: 'order', id: order.orderId, owner: order.owner })}
    />
  );
}

function progressOf({ status, vehicleId, distanceMeters = 0, timestamp }: Order): string {
  if (status === 'searching') return `No courier since ${moment(timestamp)}`;
  const courier = vehicleId === undefined ? 'No courier' : vehicleLabel(vehicleId);
  return status === 'offered' || status === 'assigned'
    ? `${courier} · from ${distance(distanceMeters)} away`
    : `${courier} · ended ${moment(timestamp)}`;
}

function NoOrders(): JSX.Element {
  return (
    <Empty icon={Package} title="No orders yet">
      <p>
        An order sent to <code>POST /v1/orders</code> shows here, and on the map with a line to its courier. A
        courier is a vehicle whose <code>available</code> attribute is true.
      </p>
    </Empty>
  );
}
