import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ALL_OPTIONS } from '../pipeline/app/options.ts';
import { FENCELINE, startServer } from './harness.ts';

const ROOT = join(import.meta.dirname, '..');
const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'));
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text);

async function start() {
  const server = await startServer();
  onTestFinished(() => server.remove());
  return server;
}

async function runShell(server, script) {
  const cwd = mkdtempSync(join(tmpdir(), 'fenceline-docs-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { ...process.env, ...server.environment, FENCELINE_URL: server.url, FENCELINE_KEY: server.key };
  const prelude = `fenceline() { "${process.execPath}" "${FENCELINE}" "$@"; }\n`;
  return (await promisify(execFile)('bash', ['-ec', prelude + script], { cwd, env })).stdout;
}

test.skipIf(process.platform === 'win32')(
  'the commands on the API, concepts and configuration pages work',
  async () => {
    const server = await start();
    expect(await runShell(server, blocksOf('docs/api.md', 'sh')[0])).toMatch(
      /"type":"enter".*van-1,.*2026-06-01/s,
    );
    expect(await runShell(server, blocksOf('docs/concepts.md', 'sh')[0])).toMatch(/owner\tacme/);
    expect(await runShell(server, blocksOf('docs/configuration.md', 'sh')[0])).toContain('Backed up');
  },
);

test("the concepts page's examples are accepted", async () => {
  const server = await start();
  const [position, fence, tether, schedule] = blocksOf('docs/concepts.md', 'json').map((text) =>
    JSON.parse(text),
  );
  expect(await server.post('/v1/positions', position)).toEqual({ accepted: 1, rejected: [] });
  expect((await server.post('/v1/fences', [{ ...fence, ...schedule }, tether])).items).toHaveLength(2);
});

test('every setting is on the configuration page, with its default', () => {
  const page = read('docs/configuration.md')
    .replace(/\| {2,}\|/g, '|  |')
    .replace(/` +\|/g, '` |');
  for (const { name, fallback } of ALL_OPTIONS)
    expect(page).toContain(`| \`--${name}\` | ${fallback ? `\`${fallback}\`` : ''} |`);
});

test.each(PAGES)('the links of %s lead somewhere', (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
    ([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      if (!existsSync(join(ROOT, target))) return true;
      const headings = anchor ? read(target).match(/^#+ .*/gm) : [];
      return (
        anchor &&
        !headings.some(
          (heading) =>
            heading
              .replace(/^#+ |[^\w -]/g, '')
              .replaceAll(' ', '-')
              .toLowerCase() === anchor,
        )
      );
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
