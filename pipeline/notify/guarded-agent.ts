import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { Agent, buildConnector } from 'undici';
import { type AddressRule, dialledPort } from './address-rule.ts';

export class ForbiddenAddress extends Error {
  constructor() {
    // The address is left out, so that an owner learns nothing of the operator's network.
    super('The host has a private address, and FENCELINE_WEBHOOK_ALLOW does not name it.');
  }
}

/** Resolves a name once and dials only the addresses that passed, which defeats DNS rebinding. */
export function guardedAgent(mayDial: AddressRule): Agent {
  // Look-ups share a few threads. With one at a time for each name, a name whose servers hang cannot hold them all.
  const lookups = new Map<string, Promise<LookupAddress[]>>();
  const resolve = (hostname: string): Promise<LookupAddress[]> => {
    const found =
      lookups.get(hostname) ?? lookup(hostname, { all: true }).finally(() => lookups.delete(hostname));
    lookups.set(hostname, found);
    return found;
  };

  const dial = async (options: buildConnector.Options, callback: buildConnector.Callback): Promise<void> => {
    const { hostname } = options;
    const port = dialledPort(options);
    const addresses = (await resolve(hostname)).filter(({ address }) => mayDial(hostname, address, port));
    if (addresses.length === 0) throw new ForbiddenAddress();
    buildConnector({
      autoSelectFamily: true,
      maxCachedSessions: 0,
      lookup: (_name, _options, found) => setImmediate(found, null, addresses),
    })(options, callback);
  };
  return new Agent({
    connect: (options, callback) => void dial(options, callback).catch((error) => callback(error, null)),
  });
}
