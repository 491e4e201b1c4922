import type { Command } from 'commander';
import { Refusal } from '../../schemas/refusal.ts';
import { GivenOptions } from '../app/given-options.ts';
import { DEFAULT_PORT } from '../app/options.ts';
import type { Call } from '../client/connection.ts';
import { Fenceline } from '../client/fenceline.ts';
import { addSettings } from './setting-options.ts';

export interface ClientOptions {
  url?: string;
  key?: string;
}

const MAX_ATTEMPTS = 60;

export function addClientOptions(command: Command): Command {
  return addSettings(command, [
    {
      name: 'url',
      value: 'url',
      help: `the server (default: http://127.0.0.1:${DEFAULT_PORT}, or FENCELINE_PORT)`,
    },
    { name: 'key', value: 'key', help: 'an API key (default: FENCELINE_ADMIN_KEY)' },
  ]);
}

/** The client, set up from a command's options. It waits out a server that is busy or restarting. */
export class ApiClient extends Fenceline {
  constructor(options: ClientOptions) {
    const url = new GivenOptions({ ...options }).url('url', ['http', 'https']);
    const key = options.key || process.env.FENCELINE_ADMIN_KEY;
    if (!key) throw new Refusal('unauthenticated', 'Give a key with --key, or in FENCELINE_KEY.');
    super({
      url: url ?? `http://127.0.0.1:${process.env.FENCELINE_PORT || DEFAULT_PORT}`,
      key,
      attempts: MAX_ATTEMPTS,
    });
  }

  /** What the commands send can be repeated: it names its own ids. */
  override fetch(method: string, path: string, body?: unknown, call?: Call): Promise<Response> {
    return super.fetch(method, path, body, { isRepeatable: true, ...call });
  }
}
