import { createRequire } from 'node:module';
import { Command } from 'commander';
import { Refusal } from '../../schemas/refusal.ts';
import { backupCommand } from './backup.ts';
import { demoCommand } from './demo.ts';
import { importCommand } from './import.ts';
import { keysCommand } from './keys.ts';
import { previewCommand } from './preview.ts';
import { replayCommand } from './replay.ts';
import { sendCommand } from './send.ts';
import { type LoadTopologies, serveCommand } from './serve.ts';
import { setupCommand } from './setup.ts';
import { simulateCommand } from './simulate.ts';
import { statusCommand } from './status.ts';

const BUGS = [TypeError, RangeError, ReferenceError];

export async function runProgram(argv: readonly string[], loadTopologies: LoadTopologies): Promise<void> {
  const { version, description } = createRequire(import.meta.url)('#root/package.json');
  const program = new Command('fenceline').version(version).description(description);
  const commands = [
    demoCommand(loadTopologies),
    serveCommand(loadTopologies),
    replayCommand(),
    importCommand(),
    sendCommand(),
    simulateCommand(),
    previewCommand(),
    setupCommand(),
    statusCommand(),
    keysCommand(),
    backupCommand(),
  ];
  for (const command of commands) program.addCommand(command);
  try {
    await program.parseAsync(argv);
  } catch (error) {
    const isBug = !(error instanceof Refusal) && BUGS.some((kind) => error instanceof kind);
    process.stderr.write(`fenceline: ${isBug ? (error as Error).stack : (error as Error).message}\n`);
    process.exit(1);
  }
}
