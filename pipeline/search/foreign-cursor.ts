import { Refusal } from '../../schemas/refusal.ts';

/** The API and both histories each check a part of a cursor, and give one answer. */
export function foreignCursor(): Refusal {
  return new Refusal(
    'invalid',
    'This cursor is not from this list: pass `next` from its last page.',
    'cursor',
  );
}
