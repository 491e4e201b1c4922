import { expect, it } from 'vitest';
import { mergeFence } from './merge-fence.ts';

it("keeps a recipient's own settings when a file names the address in another letter case", () => {
  const notify = [{ email: 'ops@example.com', types: ['breach'] }, { sms: '+15125550100' }];
  const imported = { id: 'yard', notify: [{ email: 'Ops@example.com' }] };
  expect(mergeFence({ id: 'yard', notify }, imported, ['otherRecipients']).notify).toEqual(notify);
});
