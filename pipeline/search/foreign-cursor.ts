import { Refusal } from '../../schemas/refusal.ts';

/** The API and each history store check different parts of a cursor. They all refuse a bad one in these words. */
export function foreignCursor(): Refusal {
  return new Refusal(
    'invalid',
    'This cursor is not from this list: pass `next` from its last page.',
    'cursor',
  );
}
