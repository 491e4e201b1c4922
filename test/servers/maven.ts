import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runProgram } from './programs.ts';

const PLUGIN = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1';

export interface Artifact {
  groupId: string;
  artifactId: string;
  version: string;
  type?: string;
}

/** The folder, in the user's cache, that holds these artifacts and all that they depend on. */
export async function downloadArtifacts(goal: 'copy' | 'unpack', artifacts: Artifact[]): Promise<string> {
  const pom = pomOf(artifacts);
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fenceline');
  const digest = createHash('sha256').update(goal).update(pom).digest('hex').slice(0, 8);
  const name = `${artifacts[0].artifactId}-${artifacts[0].version}`;
  const folder = join(cache, `${name}-${digest}`);
  if (existsSync(folder)) return folder;

  console.error(`Downloading ${name} with Maven, once, into ${cache}`);
  await mkdir(cache, { recursive: true });
  const scratch = await mkdtemp(join(cache, 'download-'));
  try {
    await writeFile(join(scratch, 'pom.xml'), pom);
    await runProgram('mvn', ['--batch-mode', '--quiet', '--file', scratch, `${PLUGIN}:${goal}-dependencies`]);
    // The folder appears whole or not at all, whether this run is interrupted or races with another.
    await rename(join(scratch, 'target', 'dependency'), folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return folder;
}

function pomOf(artifacts: Artifact[]): string {
  const dependencies = artifacts.map((artifact) => {
    const fields = Object.entries(artifact).map(([field, value]) => `<${field}>${value}</${field}>`);
    return `<dependency>${fields.join('')}</dependency>`;
  });
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>fenceline</groupId><artifactId>test-servers</artifactId><version>0</version>
  <dependencies>${dependencies.join('')}</dependencies>
</project>`;
}
