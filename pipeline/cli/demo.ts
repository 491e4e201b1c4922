import { Command } from 'commander';
import type { OptionValues } from '../app/given-options.ts';
import { DELIVERY_OPTIONS, SERVER_OPTIONS } from '../app/options.ts';
import type { LoadTopologies } from './serve.ts';
import { addSettings } from './setting-options.ts';
import { type FleetChoices, fleetOptions } from './simulate-options.ts';

/** The demo keeps nothing, runs every role, and sends positions and orders in the plain shape. */
const NOT_FOR_THE_DEMO = ['data', 'roles', 'mapping', 'order-mapping', 'retention-days'];

export function demoCommand(loadTopologies: LoadTopologies): Command {
  const command = new Command('demo').description('run the server with a simulated fleet and throwaway data');
  for (const option of fleetOptions()) command.addOption(option);
  const settings = SERVER_OPTIONS.filter(({ name }) => !NOT_FOR_THE_DEMO.includes(name));
  addSettings(command, settings);
  addSettings(command, DELIVERY_OPTIONS, 'Notifications, for fences that you add:');
  return command.action(async (values: OptionValues & FleetChoices): Promise<void> => {
    const { runDemo } = await import('./demo-run.ts');
    await runDemo(values, await loadTopologies());
  });
}
