import type { Attempt } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import type { Message } from './message.ts';

/** Makes one attempt on one channel. It rejects when no answer comes. */
export interface Sender {
  send(destination: Destination, message: Message, signal: AbortSignal): Promise<Outcome>;
  close(): Promise<void>;
}

export type Outcome = Omit<Attempt, 'at'> & { retryAfterMs?: number };
