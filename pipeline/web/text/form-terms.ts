/** A quoted value, which is the user's own text, or else a path such as `notify.0.sms`. */
const PATH = /"(?:[^"\\]|\\.)*"|[a-z]\w*(?:\.[\w-]+)*/gi;
const ORDINARY_WORD = /^[a-z]+$/;

/** Puts a form's labels in place of the API's paths. A path with no label of its own takes its parent's. */
export function inFormTerms(message: string, labels: ReadonlyMap<string, string>): string {
  return message.replace(PATH, (path, place: number) => {
    // A refusal starts with its field. Further on, "name" or "where" is plain English.
    if (place > 0 && ORDINARY_WORD.test(path)) return path;
    const steps = path.split('.');
    while (steps.length > 0 && !labels.has(steps.join('.'))) steps.pop();
    return steps.length > 0 ? `“${labels.get(steps.join('.'))}”` : path;
  });
}
