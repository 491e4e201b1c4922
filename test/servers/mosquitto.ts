import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { connectAsync, type IClientOptions } from 'mqtt';
import { freePort, LOOPBACK } from './free-port.ts';
import { findProgram, runProgram } from './programs.ts';
import { startServer } from './server-process.ts';
import { skipLoudly } from './skip-loudly.ts';

/** Debian puts it where only root's path leads. */
const MOSQUITTO = findProgram('mosquitto') ?? '/usr/sbin/mosquitto';
const PASSWORD = 'p@ss/w:rd';

export const hasMosquitto = existsSync(MOSQUITTO);
if (!hasMosquitto)
  skipLoudly('The tests of MQTT', 'Install Mosquitto (on Debian: apt-get install mosquitto).');

/** Mosquitto as docs/mqtt.md sets it up. `secured` adds TLS and a password, and `acl` is the text of an ACL file. */
export async function startMosquitto({ secured = false, acl = '', protocol = 'mqtt' } = {}) {
  const port = await freePort();
  const login = secured ? `fenceline:${encodeURIComponent(PASSWORD)}@` : '';
  const url = `${protocol}${secured ? 's' : ''}://${login}${LOOPBACK}:${port}`;
  let caFile = '';
  const connect = (options: IClientOptions = {}) =>
    connectAsync(url, { ca: secured ? readFileSync(caFile) : undefined, ...options }, false);

  const server = await startServer('mosquitto', async (folder) => {
    const lines = [`listener ${port} ${LOOPBACK}`, `user ${userInfo().username}`, 'max_queued_messages 0'];
    lines.push('persistence true', `persistence_location ${folder}/`, `allow_anonymous ${!secured}`);
    // Version 2.0.11 does not start with only a WebSocket listener.
    if (protocol === 'ws')
      lines.push('protocol websockets', 'socket_domain ipv4', `listener ${await freePort()} ${LOOPBACK}`);
    if (acl) {
      writeFileSync(join(folder, 'acl'), acl);
      lines.push(`acl_file ${folder}/acl`);
    }
    if (secured) {
      caFile = join(folder, 'cert.pem');
      const subject = ['-subj', '/CN=mosquitto', '-addext', `subjectAltName=IP:${LOOPBACK}`];
      const key = ['-newkey', 'rsa:2048', '-nodes', '-keyout', join(folder, 'key.pem')];
      await runProgram('openssl', ['req', '-x509', ...key, '-out', caFile, ...subject]);
      await runProgram('mosquitto_passwd', ['-c', '-b', join(folder, 'passwords'), 'fenceline', PASSWORD]);
      lines.push(`certfile ${caFile}`, `keyfile ${folder}/key.pem`, `password_file ${folder}/passwords`);
    }
    writeFileSync(join(folder, 'mosquitto.conf'), `${lines.join('\n')}\n`);
    return {
      command: MOSQUITTO,
      args: ['-c', join(folder, 'mosquitto.conf')],
      probe: async () => (await connect({ reconnectPeriod: 0 })).endAsync(),
    };
  });
  return { ...server, url, caFile, connect };
}
