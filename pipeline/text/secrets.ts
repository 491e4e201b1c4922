import { LIMITS } from '../../schemas/limits.ts';
import { isNestedDeeper } from './values.ts';

const WHOLE_NAME =
  '(?:(?:x[-_ ]?)?(?:api|app|access|auth|client|device|private|secret)[-_ ]?)?key|auth|authorization|cookie|jwt|pass|pwd?';
const END_OF_NAME = 'token|secret|passw(?:or)?d|passphrase|credentials?|encryptionkey';
const SECRET_NAME = new RegExp(`^(?:${WHOLE_NAME})$|(?:${END_OF_NAME})$`, 'i');
/** A name and its value, as JSON, a form or a header has them. The closing quote may be cut off, or all quotes escaped. */
const NAMED_SECRET = new RegExp(
  String.raw`((?:(?<![\w-])(?:${WHOLE_NAME})|${END_OF_NAME})\\?["']?\s*[:=]\s*)(?:"(?:[^"\\]|\\.){0,20000}"?|\\"[^\\]*|(?:Bearer |Basic )?[^\s&,"}\\]+)`,
  'gi',
);
const OUR_KEY = /^(Bearer )?fl_[\w-]{32}$/;
/** One of our keys, or the login of a URL, anywhere in a text. */
const KEY_OR_LOGIN = /(?<![a-z])fl_[\w-]{32}(?![\w-])|(?<=:\/\/)[^/\s"]+(?=@)/g;

/** Whether a field's name says that it holds a key, a token or a password. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** A JSON value without its secrets, or undefined if it is one. One that is nested too deeply to keep is not searched. */
export function withoutSecrets(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return secretReplacer('', value);
  return isNestedDeeper(value, LIMITS.nestingDepth)
    ? value
    : JSON.parse(JSON.stringify(value, secretReplacer));
}

/** A replacer for `JSON.stringify`. */
export function secretReplacer(name: string, value: unknown): unknown {
  if (name !== '' && isSecretName(name)) return undefined;
  if (typeof value !== 'string' || !(value.includes('fl_') || value.includes('@'))) return value;
  return OUR_KEY.test(value) ? undefined : value.replace(KEY_OR_LOGIN, '***');
}

/** Hides the secrets in a text that may not parse, such as a form or JSON that was cut short. */
export function maskSecrets(text: string): string {
  return text
    .replace(KEY_OR_LOGIN, '***')
    .replace(NAMED_SECRET, (whole, name: string) => name + (whole[name.length] === '"' ? '"***"' : '***'));
}
