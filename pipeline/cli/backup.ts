import { Command } from 'commander';
import { GivenOptions, type OptionValues } from '../app/given-options.ts';
import { SERVER_OPTIONS } from '../app/options.ts';
import { addSettings } from './setting-options.ts';

export function backupCommand(): Command {
  const command = new Command('backup')
    .description('copy the data folder, even while the server runs')
    .argument('<folder>', 'a new folder');
  const options = SERVER_OPTIONS.filter(({ name }) => name === 'data');
  return addSettings(command, options).action(async (folder: string, values: OptionValues): Promise<void> => {
    const { backUpDataFolder } = await import('../app/back-up.ts');
    backUpDataFolder(new GivenOptions(values).text('data'), folder);
    console.log(`Backed up. To restore it: fenceline serve --data ${folder}`);
  });
}
