import { randomBytes } from 'node:crypto';
import { type ParsedMail, simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { freePort, LOOPBACK } from '../servers/free-port.ts';

export type SmtpReceiver = Awaited<ReturnType<typeof startSmtpReceiver>>;

/** A real SMTP server that wants a login. */
export async function startSmtpReceiver() {
  const port = await freePort();
  const password = `p@ss/${randomBytes(8).toString('hex')}`;
  const smtpUrl = `smtp://fenceline:${encodeURIComponent(password)}@${LOOPBACK}:${port}`;
  const from = 'Fenceline <alerts@example.com>';
  let server: SMTPServer | undefined;

  const receiver = {
    mails: [] as (ParsedMail & { recipients: string[] })[],
    /** The codes with which to turn down the next recipients, one each. */
    refusals: [] as number[],
    settings: { smtpUrl, from },
    variables: { FENCELINE_SMTP_URL: smtpUrl, FENCELINE_MAIL_FROM: from },
    async start() {
      server = new SMTPServer({
        disabledCommands: ['STARTTLS'],
        allowInsecureAuth: true,
        disableReverseLookup: true,
        closeTimeout: 100,
        onAuth: (login, _session, done) =>
          login.password === password
            ? done(null, { user: login.username })
            : done(new Error(`Not ${login.password}`)),
        onRcptTo(_address, _session, done) {
          const responseCode = receiver.refusals.shift();
          done(responseCode ? Object.assign(new Error('Not that mailbox'), { responseCode }) : undefined);
        },
        onData(stream, session, done) {
          const recipients = session.envelope.rcptTo.map(({ address }) => address);
          simpleParser(stream).then((mail) => {
            receiver.mails.push({ ...mail, recipients });
            done();
          }, done);
        },
      });
      // A sender that is killed resets its connection.
      server.on('error', () => {});
      await new Promise<void>((resolve) => server?.listen(port, LOOPBACK, resolve));
    },
    async stop() {
      await new Promise<void>((resolve) => (server ? server.close(resolve) : resolve()));
      server = undefined;
    },
  };
  await receiver.start();
  return receiver;
}
