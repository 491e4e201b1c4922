import sax from 'sax';
import { Refusal } from '../../schemas/refusal.ts';
import { FILE_LIMITS } from './batch.ts';

export interface XmlListener {
  /** Names come without their prefix. */
  open?(name: string, attributes: Record<string, string>): void;
  close?(name: string, text: string): void;
}

/** Faults that cannot change a place or a time: a bare `&` in a name, an attribute with no quotes, padding after the end. */
const HARMLESS =
  /^(Invalid character (entity|in entity name)|Unquoted attribute|No whitespace between attributes|Text data outside of root)/;

/** A parser that refuses broken XML, deep nesting, and entities of the file's own, which can grow without end. */
export function xmlParser(listener: XmlListener): sax.SAXParser {
  const parser = sax.parser(true, { position: true });
  let depth = 0;
  let hasRoot = false;
  let text = '';
  const refuse = (cause: string): never => {
    throw new Refusal('invalid', `the file's XML cannot be read on line ${parser.line + 1}: ${cause}`);
  };
  parser.onerror = ({ message }) => {
    if (HARMLESS.test(message) && (depth > 0 || hasRoot)) parser.resume();
    else refuse(message.split('\n')[0]);
  };
  parser.ondoctype = (doctype) => {
    if (doctype.includes('ENTITY')) refuse('it declares entities, which are not allowed');
  };
  parser.onopentag = ({ name, attributes }) => {
    if (++depth > FILE_LIMITS.nestingDepth) refuse(`it is nested over ${FILE_LIMITS.nestingDepth} deep`);
    hasRoot = true;
    text = '';
    listener.open?.(withoutPrefix(name), attributes as Record<string, string>);
  };
  parser.ontext = (part) => {
    text += part;
    if (text.length > FILE_LIMITS.recordLength) refuse('a value is too long');
  };
  parser.oncdata = parser.ontext;
  parser.onclosetag = (name) => {
    depth--;
    listener.close?.(withoutPrefix(name), text.trim());
    text = '';
  };
  return parser;
}

function withoutPrefix(name: string): string {
  return name.slice(name.indexOf(':') + 1);
}
