const MARKS = /\p{M}/gu;
const ASCII = /^[ -~]*$/;

/** The test for `q`: whether an id or a name holds the text, whatever its case and accents. Undefined if there is no text. */
export function textTest(q: string | undefined): ((id: string, name?: string) => boolean) | undefined {
  const part = folded(q?.trim() ?? '');
  if (part === '') return undefined;
  return (id, name) => folded(id).includes(part) || (name !== undefined && folded(name).includes(part));
}

function folded(text: string): string {
  if (ASCII.test(text)) return text.toLowerCase();
  // Upper case first makes ß into ss. The two small sigmas are one letter.
  return text.normalize('NFKD').replace(MARKS, '').toUpperCase().toLowerCase().replaceAll('ς', 'σ');
}
