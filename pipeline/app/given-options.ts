import { readFileSync } from 'node:fs';
import { Refusal } from '../../schemas/refusal.ts';
import { ALL_OPTIONS, variableOf } from './options.ts';

/** By the options' names in camel case, as the command line parser gives them. */
export type OptionValues = Record<string, unknown>;

/** Reads options by name, and refuses a bad one by its option and variable. It never repeats a URL. */
export class GivenOptions {
  readonly #values: OptionValues;

  constructor(values: OptionValues) {
    this.#values = values;
  }

  /** An empty variable counts as not set, as it does to Docker Compose. */
  optional(name: string): string | undefined {
    const value = this.#values[name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())];
    const fallback = ALL_OPTIONS.find((option) => option.name === name)?.fallback;
    return value === undefined || value === '' ? fallback : String(value);
  }

  text(name: string): string {
    return this.optional(name) as string;
  }

  list(name: string): string[] {
    return (
      this.optional(name)
        ?.split(/[\s,]+/)
        .filter(Boolean) ?? []
    );
  }

  isOn(name: string): boolean {
    return ['true', '1'].includes(this.oneOf(name, ['true', '1', 'false', '0'], 'false'));
  }

  number(name: string, least: number, most: number): number {
    const value = Number(this.text(name));
    if (value >= least && value <= most) return value;
    throw refuse(name, `must be a number from ${least} to ${most}, but is "${this.text(name)}"`);
  }

  whole(name: string, least: number, most: number): number {
    const value = this.number(name, least, most);
    if (Number.isInteger(value)) return value;
    throw refuse(name, `must be a whole number, but is ${value}`);
  }

  oneOf<Choice extends string>(name: string, choices: readonly Choice[], fallback?: Choice): Choice {
    const value = (this.optional(name)?.toLowerCase() ?? fallback) as Choice;
    if (choices.includes(value)) return value;
    throw refuse(name, `must be one of ${choices.join(', ')}, but is "${value}"`);
  }

  url(name: string, schemes: readonly string[]): string | undefined {
    const value = this.optional(name);
    if (
      value === undefined ||
      (URL.canParse(value) && schemes.includes(new URL(value).protocol.slice(0, -1)))
    ) {
      return value;
    }
    throw refuse(
      name,
      `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`,
    );
  }

  /** What the file that it names holds. */
  fileText(name: string): string | undefined {
    const file = this.optional(name);
    try {
      return file === undefined ? undefined : readFileSync(file, 'utf8');
    } catch (error) {
      throw refuse(name, `cannot be read: ${(error as Error).message}`);
    }
  }

  /** Whether a group of options that only work together is set. Setting only some is an error. */
  hasAll(names: readonly string[], purpose: string): boolean {
    const missing = names.filter((name) => this.optional(name) === undefined);
    if (missing.length === 0 || missing.length === names.length) return missing.length === 0;
    throw new Refusal('invalid', `${purpose} also needs ${missing.map(variableOf).join(' and ')}.`);
  }
}

export function refuse(name: string, fault: string): Refusal {
  return new Refusal('invalid', `--${name} (${variableOf(name)}) ${fault}.`);
}
