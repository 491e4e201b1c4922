export type RefusalKind =
  | 'invalid'
  | 'unauthenticated'
  | 'forbidden'
  | 'not-found'
  | 'conflict'
  | 'stale'
  | 'too-large'
  | 'busy'
  | 'unavailable';

/** An error meant for the user: its message names the cause and the mend, and holds no secret. */
export class Refusal extends Error {
  readonly kind: RefusalKind;
  readonly field: string | undefined;

  constructor(kind: RefusalKind, message: string, field?: string) {
    super(message);
    this.name = 'Refusal';
    this.kind = kind;
    this.field = field;
  }
}
