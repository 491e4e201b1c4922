import type { JSX } from 'preact';
import type { Fence } from '../../../schemas/fence.ts';
import type { Conflict } from '../client/save-fence.ts';
import { Message } from '../parts/message.tsx';
import { fieldNames, RULES, shapeName } from '../text/wording.ts';
import { factsOf } from './fence-detail.tsx';

/** Says what someone else did to a fence while its form was open. */
export function ConflictNotice({
  opened,
  conflict: { stored, fields },
}: {
  opened: Fence;
  conflict: Conflict;
}): JSX.Element {
  if (!stored) {
    const hasWebhook = opened.notify?.some(({ webhook }) => webhook);
    const loss = hasWebhook ? " Its webhooks' secrets and passwords went with it." : '';
    return (
      <Message warning={`This fence was deleted while you were editing it. Nothing was saved.${loss}`} />
    );
  }
  const [before, now] = [opened, stored.fence].map(
    (fence): ReturnType<typeof factsOf> => ({
      Name: fence.name,
      Rule: RULES[fence.rule].name,
      Shape: shapeName(fence),
      ...factsOf(fence),
    }),
  );
  const news = Object.keys(now).filter((fact) => now[fact] !== before[fact]);
  const lines = [
    `Someone else changed ${fieldNames(fields)} while you were editing. Nothing was saved.`,
    ...news.map((fact) => `${fact} is now: ${now[fact] || 'none'}`),
    'Saving yours keeps their other changes.',
  ];
  return <Message warning={lines.join('\n')} />;
}
