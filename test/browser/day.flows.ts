import { it } from 'vitest';

export function dayFlows(_server, _openMap, _environment) {
  it.todo('has flows');
}
