const MAX_RESULTS = 10_000;

/** Remembers the results of a function of a text. The texts come from users, so only so many short ones are kept. */
export function memoize<Result extends object | string>(
  compute: (text: string) => Result,
  maxLength: number,
): (text: string) => Result {
  const results = new Map<string, Result>();
  return (text) => {
    let result = results.get(text);
    if (result !== undefined) return result;
    result = compute(text);
    if (results.size === MAX_RESULTS) results.clear();
    if (text.length <= maxLength) results.set(text, result);
    return result;
  };
}
