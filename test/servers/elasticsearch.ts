import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Credentials, newCredentials, userInfoOf } from './credentials.ts';
import { freePort, LOOPBACK } from './free-port.ts';
import { downloadArtifacts } from './maven.ts';
import { runProgram } from './programs.ts';
import { type Server, startServer } from './server-process.ts';

// Elastic's own minimal build. It has no geo_shape fields, ILM, delete-by-query or `GET /`.
const ARTIFACT = {
  groupId: 'org.elasticsearch.distribution.integ-test-zip',
  artifactId: 'elasticsearch',
  version: '8.19.21',
  type: 'zip',
};
const NOBODY = { uid: 65_534, gid: 65_534 };
const PROBE_LIMIT_MS = 10_000;

export interface ElasticsearchServer extends Server {
  /** With the credentials in it, when secured. */
  readonly url: string;
  readonly credentials?: Credentials;
}

/** One node. Secured, it asks for a password over plain HTTP, as in docker-compose.yml. */
export async function startElasticsearch({
  secured = false,
  heapMegabytes = 1024,
  roles = {},
}: {
  secured?: boolean;
  heapMegabytes?: number;
  /** When secured, each gets a user of its name, with the same password. This build keeps roles only in a file. */
  roles?: Record<string, object>;
} = {}): Promise<ElasticsearchServer> {
  const download = join(await downloadArtifacts('unpack', [ARTIFACT]), `elasticsearch-${ARTIFACT.version}`);
  const port = await freePort();
  const credentials = secured ? newCredentials('fenceline') : undefined;
  // Elasticsearch refuses to run as root.
  const user = process.getuid?.() === 0 ? NOBODY : undefined;

  const server = await startServer('elasticsearch', async (folder) => {
    // A copy, because it writes inside its own folder and another user may not read our cache.
    await cp(download, folder, { recursive: true });
    await mkdir(join(folder, 'tmp'));
    const settings = {
      'discovery.type': 'single-node',
      'network.host': LOOPBACK,
      'http.port': port,
      'transport.port': await freePort(),
      'xpack.security.enabled': secured,
      'xpack.security.autoconfiguration.enabled': false,
      'cluster.routing.allocation.disk.threshold_enabled': false,
      // Each test makes indices under a prefix of its own.
      'cluster.max_shards_per_node': 20_000,
    };
    // JSON is YAML.
    await writeFile(join(folder, 'config', 'elasticsearch.yml'), JSON.stringify(settings));
    const env = {
      PATH: process.env.PATH,
      ES_JAVA_HOME: await javaHome(),
      ES_JAVA_OPTS: `-Xms${heapMegabytes}m -Xmx${heapMegabytes}m`,
      ES_TMPDIR: join(folder, 'tmp'),
    };
    if (credentials) {
      const lines = Object.entries(roles).map(([name, role]) => `${name}: ${JSON.stringify(role)}\n`);
      await writeFile(join(folder, 'config', 'roles.yml'), lines);
      for (const name of [credentials.username, ...Object.keys(roles)]) {
        const addUser = [
          'useradd',
          name,
          '-p',
          credentials.password,
          '-r',
          name in roles ? name : 'superuser',
        ];
        await runProgram(join(folder, 'bin', 'elasticsearch-users'), addUser, env);
      }
    }
    if (user) await runProgram('chown', ['-R', `${user.uid}:${user.gid}`, folder]);
    const probe = (): Promise<void> => checkHealth(port, credentials);
    return { command: join(folder, 'bin', 'elasticsearch'), args: [], env, user, probe };
  });
  return { ...server, url: `http://${userInfoOf(credentials)}${LOOPBACK}:${port}`, credentials };
}

async function javaHome(): Promise<string | undefined> {
  const properties = await runProgram('java', ['-XshowSettings:properties', '-version']);
  return /java\.home = (.+)/.exec(properties)?.[1];
}

async function checkHealth(port: number, credentials: Credentials | undefined): Promise<void> {
  const response = await fetch(
    `http://${LOOPBACK}:${port}/_cluster/health?wait_for_status=yellow&timeout=5s`,
    {
      headers: credentials && {
        authorization: `Basic ${btoa(`${credentials.username}:${credentials.password}`)}`,
      },
      signal: AbortSignal.timeout(PROBE_LIMIT_MS),
    },
  );
  const health = await response.text();
  if (!response.ok) throw new Error(`Elasticsearch answered ${response.status}: ${health}`);
}
