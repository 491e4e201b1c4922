import { it } from 'vitest';

export function setupFlows(_server, _openMap, _environment) {
  it.todo('has flows');
}
