import { Refusal } from '../../schemas/refusal.ts';
import { show } from '../text/values.ts';
import type { LiveFence } from './live-fence.ts';

/** The request headers that make a save or a delete depend on what is stored, as in RFC 9110. */
export interface Preconditions {
  'if-match'?: string;
  'if-none-match'?: string;
}

/** It changes with every save, and is the same in every process. */
export function etagOf(fence: LiveFence): string {
  return `"${fence.version}"`;
}

export function checkPreconditions(headers: Preconditions, id: string, stored: LiveFence | undefined): void {
  const matches = (header: string): boolean =>
    stored !== undefined && header.split(',').some((tag) => ['*', etagOf(stored)].includes(tag.trim()));
  const { 'if-match': ifMatch, 'if-none-match': ifNoneMatch } = headers;
  if (ifMatch !== undefined && !matches(ifMatch)) {
    const cause = stored
      ? `has changed: its ETag is now ${etagOf(stored)}, quotes included. Read it again, and repeat the edit`
      : 'does not exist. It may have been deleted';
    throw new Refusal('stale', `The fence ${show(id)} ${cause}.`, 'If-Match');
  }
  if (ifNoneMatch !== undefined && matches(ifNoneMatch.replaceAll('W/', '')))
    throw new Refusal('stale', `The fence ${show(id)} exists already.`, 'If-None-Match');
}
