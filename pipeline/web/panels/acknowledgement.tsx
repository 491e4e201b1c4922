import { Check } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { StoredAlert } from '../../../schemas/acknowledgement.ts';
import { useAction } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Form } from '../parts/form.tsx';
import { Message } from '../parts/message.tsx';
import { Section } from '../parts/sheet.tsx';
import { acknowledge, INBOX_TYPES } from '../state/alerts.ts';
import { mayEdit } from '../state/session.ts';
import { useUnsavedGuard } from '../state/unsaved.ts';
import { moment } from '../text/figures.ts';

/** Who took an alert on, or the form with which to do it. */
export function Acknowledgement({
  alert,
  onChange,
}: {
  alert: StoredAlert;
  onChange(): void;
}): JSX.Element | null {
  const { acknowledgedAt, acknowledgedBy } = alert;
  const [typed, setTyped] = useState('');
  const [isSaved, setIsSaved] = useState(false);
  const note = typed.trim();
  const action = useAction();
  useUnsavedGuard(note !== '' && !isSaved && !acknowledgedAt);
  const save = async (): Promise<void> => {
    await acknowledge(alert.id, note || undefined).finally(onChange);
    setIsSaved(true);
  };
  if (acknowledgedAt) {
    return (
      <Section title="Acknowledged">
        <p role="status" class="message good">
          By {acknowledgedBy}, {moment(acknowledgedAt)}
          {alert.note && `\n${alert.note}`}
        </p>
        {note && note !== alert.note && (
          <Message warning={`They were first, so your note was not saved: ${note}`} />
        )}
      </Section>
    );
  }
  if (!INBOX_TYPES.includes(alert.type) || alert.superseded) return null;
  if (!mayEdit.value) return <p class="hint">Nobody has acknowledged it yet.</p>;
  return (
    <Form onSubmit={() => action.run(save)}>
      <Field label="Note" placeholder="What was done, if anything" value={typed} onValue={setTyped} />
      <Message error={action.error} />
      <Button look="primary" icon={Check} isBusy={action.isBusy || isSaved}>
        Acknowledge
      </Button>
    </Form>
  );
}
