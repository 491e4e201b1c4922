import { onTestFinished } from 'vitest';
import { type Environment, eventually, startServer, type TestServer } from '../harness.ts';

export async function startOwnServer(environment: Environment) {
  const server = await startServer(environment);
  onTestFinished(() => server.remove());
  return server;
}

export async function problemOf(server: TestServer, name: string) {
  return (await server.get('/v1/status')).problems.find((problem) => problem.name === name)?.problem;
}

export function stored(server: TestServer, positions: number) {
  return eventually(async () => (await server.settle()).positions >= positions, 120_000);
}

export async function alertTypes(server: TestServer) {
  await server.settle();
  return (await server.all('/v1/alerts')).map(({ vehicleId, type }) => `${vehicleId} ${type}`);
}
