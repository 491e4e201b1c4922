/** What an address of the map page says: a tab, and the kind and ids of the panel that lies over it. */
export interface Address {
  tab: string;
  detail?: { kind: string };
}

/**
 * Such as `#/vehicles/vehicle?vehicleId=van-1`. It is a fragment, so that the page works under any path that a proxy
 * gives it, and no id reaches a log. Only a panel's strings are written.
 */
export function writeAddress({ tab, detail }: Address): string {
  if (!detail) return `#/${tab}`;
  const ids = Object.entries(detail).filter(([name, value]) => name !== 'kind' && typeof value === 'string');
  return `#/${tab}/${detail.kind}${ids.length > 0 ? `?${new URLSearchParams(ids)}` : ''}`;
}

export function readAddress(fragment: string): Address {
  const [, tab = '', kind, ids] = /^#\/([\w-]+)(?:\/([\w-]+)(?:\?(.*))?)?/.exec(fragment) ?? [];
  return { tab, detail: kind ? { ...Object.fromEntries(new URLSearchParams(ids)), kind } : undefined };
}

/** `pageUrl` is where users reach the page. */
export function alertUrlOf(pageUrl: string, id: string): string {
  const detail = { kind: 'alert', id };
  const { origin, pathname } = new URL(pageUrl);
  return `${origin}${pathname.replace(/\/*$/, '/')}${writeAddress({ tab: 'alerts', detail })}`;
}
