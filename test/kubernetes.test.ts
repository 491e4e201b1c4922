import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { ALL_OPTIONS, DEFAULT_PORT, variableOf } from '../pipeline/app/options.ts';
import { TOPOLOGIES } from '../topologies/all.ts';

const ROOT = join(import.meta.dirname, '..');
const FOLDER = join(ROOT, 'examples/kubernetes');
const read = (name) => readFileSync(join(FOLDER, name), 'utf8');
const files = readdirSync(FOLDER).filter((name) => name.endsWith('.yaml') && name !== 'kustomization.yaml');
const manifests = files.flatMap((name) => parseAllDocuments(read(name)).map((document) => document.toJS()));
const ofKind = (...kinds) => manifests.filter(({ kind }) => kinds.includes(kind));
/** That package is generated from Kubernetes' OpenAPI schema. */
const moduleOf = ({ apiVersion, kind }) => `kubernetes-models/${apiVersion}/${kind}`;

test("the manifests fit Kubernetes' schema", async () => {
  for (const manifest of manifests)
    new (await import(moduleOf(manifest)))[manifest.kind](manifest).validate();
  const { Deployment } = await import('kubernetes-models/apps/v1/Deployment');
  const [deployment] = ofKind('Deployment');
  expect(() => new Deployment({ spec: { ...deployment.spec, replicas: 'two' } }).validate()).toThrow(
    /replicas/,
  );
});

test('they have no field that Kubernetes does not know', () => {
  // The schema allows any other field, but its types do not.
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-manifests-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction');
  const misspelt = { apiVersion: 'v1', kind: 'Service', spec: { selecter: {} } };
  const lines = [...manifests, misspelt].map(
    (manifest) =>
      `(${JSON.stringify(manifest)}) satisfies import('${moduleOf(manifest)}').I${manifest.kind};\n`,
  );
  writeFileSync(join(folder, 'manifests.ts'), lines.join(''));
  const args = ['--noEmit', '--skipLibCheck', '--module', 'nodenext', 'manifests.ts'];
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const { stdout } = spawnSync(process.execPath, [tsc, ...args], { cwd: folder, encoding: 'utf8' });
  expect(stdout.match(/error.*/g)).toEqual([expect.stringContaining('selecter')]);
});

test('they run every role, with settings that exist', () => {
  const containers = ofKind('Deployment').flatMap(({ spec }) => spec.template.spec.containers);
  const roles = containers.flatMap(({ args }) => args.at(-1).split(','));
  expect(roles.sort()).toEqual([...new Set(['api', ...TOPOLOGIES.map(({ role }) => role)])].sort());
  for (const { ports } of containers) expect(ports).toEqual([{ name: 'http', containerPort: DEFAULT_PORT }]);
  const known = ALL_OPTIONS.map(({ name }) => variableOf(name));
  for (const { data, stringData } of ofKind('ConfigMap', 'Secret'))
    expect(known).toEqual(expect.arrayContaining(Object.keys(data ?? stringData)));
  expect([...parse(read('kustomization.yaml')).resources, 'secrets.example.yaml'].sort()).toEqual(
    files.sort(),
  );
});

test("each selector picks its own deployment's pods", () => {
  const labelsOf = (name) =>
    ofKind('Deployment').find(({ metadata }) => metadata.name === name).spec.template.metadata.labels;
  for (const { metadata, spec } of ofKind('Deployment', 'PodDisruptionBudget'))
    expect(spec.selector.matchLabels).toEqual(labelsOf(metadata.name));
  expect(ofKind('Service')[0].spec.selector).toEqual(labelsOf('fenceline-api'));
});
