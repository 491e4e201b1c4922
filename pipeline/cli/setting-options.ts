import { type Command, Option } from 'commander';
import { type SettingOption, variableOf } from '../app/options.ts';

export function addSettings(
  command: Command,
  settings: readonly SettingOption[],
  heading = 'Options:',
): Command {
  for (const { name, value, help, fallback } of settings) {
    // A switch takes an optional value so that its variable can say "false".
    const flags = `--${name} ${value ? `<${value}>` : '[true|false]'}`;
    const description = fallback ? `${help} (default: ${fallback})` : help;
    command.addOption(new Option(flags, description).env(variableOf(name)).helpGroup(heading));
  }
  return command;
}
