import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Mapping } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readMapping } from '../positions/read-mapping.ts';

const READY_MAPPINGS = ['traccar'];

/** A ready mapping by its name, or a user's own from a JSON file. */
export function loadMapping(nameOrFile: string): Mapping {
  const file = READY_MAPPINGS.includes(nameOrFile)
    ? createRequire(import.meta.url).resolve(`#root/examples/mappings/${nameOrFile}.json`)
    : nameOrFile;
  try {
    return readMapping(JSON.parse(new TextDecoder().decode(readFileSync(file))));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause =
      code === 'ENOENT' ? `no such file; the ready mappings are: ${READY_MAPPINGS.join(', ')}` : message;
    throw new Refusal('invalid', `The mapping ${nameOrFile} cannot be used: ${cause}`, 'mapping');
  }
}
