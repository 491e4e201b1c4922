import { readFileSync } from 'node:fs';
import type { Mapping } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readMapping } from '../positions/read-mapping.ts';

/** A user's mapping, from a JSON file. */
export function loadMapping(file: string, fields?: string[]): Mapping {
  // Traccar's messages are a known layout, which is recognised with no mapping.
  if (file === 'traccar') return {};
  try {
    return readMapping(JSON.parse(new TextDecoder().decode(readFileSync(file))), fields);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === 'ENOENT' ? 'no such file; the ready mappings are: traccar' : message;
    throw new Refusal('invalid', `The mapping ${file} cannot be used: ${cause}`, 'mapping');
  }
}
