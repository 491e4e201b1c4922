import { createTransport } from 'nodemailer';
import type { Destination } from '../../schemas/fence.ts';
import type { DeliverySettings } from '../../schemas/settings.ts';
import { type Message, plain } from './message.ts';
import type { Outcome, Sender } from './sender.ts';

const REASON_LENGTH = 300;

export function mailSender({ smtpUrl, from }: NonNullable<DeliverySettings['mail']>): Sender {
  const transport = createTransport(smtpUrl);
  const domain = /@([\w.-]+)/.exec(from)?.[1] ?? 'fenceline.invalid';
  return {
    async send(destination: Destination, message: Message, signal: AbortSignal): Promise<Outcome> {
      try {
        await transport.sendMail({
          from,
          to: { name: '', address: destination.email ?? '' },
          subject: message.subject,
          text: message.text,
          attachments: message.attachment && [message.attachment],
          messageId: `<${message.id}@${domain}>`,
          // RFC 3834: no out-of-office replies.
          headers: { 'Auto-Submitted': 'auto-generated' },
          signal,
        });
        return { outcome: 'delivered' };
      } catch (error) {
        const { code, response, responseCode } = error as {
          code?: string;
          response?: string;
          responseCode?: number;
        };
        if (!responseCode) throw error;
        // The answer to a login may repeat the operator's credentials.
        const said = code === 'EAUTH' ? `${responseCode} to our login.` : response;
        return {
          outcome: responseCode >= 500 ? 'refused' : 'failed',
          statusCode: responseCode,
          reason: plain(`The mail server answered ${said}`, REASON_LENGTH),
        };
      }
    },
    close: async () => transport.close(),
  };
}
