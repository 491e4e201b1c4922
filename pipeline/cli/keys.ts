import { Command, Option } from 'commander';
import { KEY_ROLES, type Key } from '../../schemas/key.ts';
import { ApiClient, addClientOptions, type ClientOptions } from './api-client.ts';

interface CreateOptions extends ClientOptions {
  role: Key['role'];
  owner?: string;
  vehicle?: string;
  name?: string;
  expiresAt?: string;
}

export function keysCommand(): Command {
  const create = new Command('create')
    .description('make a key and print it, this once')
    .addOption(new Option('--role <role>', 'what it may do').choices(KEY_ROLES).makeOptionMandatory())
    .option('--owner <id>', 'whose data it reaches')
    .option('--vehicle <id>', 'the one vehicle of a device key')
    .option('--name <text>', 'who has it; acknowledgements record this')
    .option('--expires-at <time>', 'when it stops working, in ISO 8601')
    .action(createKey);
  const list = new Command('list').description('list keys').action(listKeys);
  const revoke = new Command('revoke')
    .description('stop a key from working')
    .argument('<id>')
    .action(revokeKey);
  return new Command('keys')
    .description("manage a server's keys")
    .addCommand(addClientOptions(list), { isDefault: true })
    .addCommand(addClientOptions(create))
    .addCommand(addClientOptions(revoke));
}

async function createKey({ role, owner, vehicle, name, expiresAt, ...client }: CreateOptions): Promise<void> {
  const request = { role, owner, vehicleId: vehicle, name, expiresAt };
  const { id, key } = await new ApiClient(client).createKey(request);
  console.error(`Made the ${role} key ${id}. It cannot be shown again:`);
  console.log(key);
}

async function listKeys(options: ClientOptions): Promise<void> {
  for await (const key of new ApiClient(options).keys()) {
    const { id, role, owner = '-', vehicleId = '-', createdAt, name, expiresAt = '-' } = key;
    console.log(
      [id, role, owner, vehicleId, createdAt, name ? JSON.stringify(name) : '', expiresAt].join('\t'),
    );
  }
}

async function revokeKey(id: string, options: ClientOptions): Promise<void> {
  await new ApiClient(options).revokeKey(id);
  console.log(`Revoked ${id}.`);
}
