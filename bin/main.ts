import { runProgram } from '../pipeline/cli/program.ts';

// Loaded on demand, so that commands which run no worker start quickly.
await runProgram(process.argv, async () => (await import('../topologies/all.ts')).TOPOLOGIES);
