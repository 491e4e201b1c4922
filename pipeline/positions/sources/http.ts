import { randomUUID } from 'node:crypto';
import { LIMITS } from '../../../schemas/limits.ts';
import type { Receipt } from '../../../schemas/position.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import type { Access } from '../../access/access.ts';
import type { Context } from '../../stream/context.ts';
import type { PositionReader } from '../position-reader.ts';
import { type ReceiveOptions, receive, type Source } from '../source.ts';

/** A request. Its route knows the protocol, and so how to read it. */
export interface Submission {
  origin: string;
  read(reader: PositionReader): void;
  reading?: ReceiveOptions['reading'];
}

export const HTTP: Source<Submission> = {
  // A request is answered only once it is in the log, so none waits anywhere else.
  backlog: [],
  listeningSinceMs: ({ settings }) => (settings.roles.includes('api') ? 0 : undefined),

  read(submission: Submission, reader: PositionReader): void {
    submission.read(reader);
    checkCount(reader.count);
  },

  trace: ({ origin }) => ({ origin, receivedAtMs: Date.now(), id: randomUUID() }),
};

export async function submitPositions(
  context: Context,
  access: Access,
  submission: Submission,
): Promise<Receipt> {
  // The vehicle may have been given to this owner a moment ago, through another process.
  if (access.role === 'owner') await context.syncCatalogue();
  return receive(context, HTTP, [submission], { access, reading: submission.reading });
}

export function checkCount(positionCount: number): void {
  if (positionCount <= LIMITS.positionsPerRequest) return;
  const message = `A request may hold ${LIMITS.positionsPerRequest} positions. None was stored: send them in parts.`;
  throw new Refusal('too-large', message);
}
