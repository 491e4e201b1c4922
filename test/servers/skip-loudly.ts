/** Says which tests cannot run and how to mend that. In CI, where a skip would go unseen, it throws. */
export function skipLoudly(tests: string, remedy: string): void {
  if (process.env.CI) throw new Error(`${tests} cannot run, and CI may not skip them. ${remedy}`);
  // Not the console, whose output vitest drops for a file in which every test is skipped.
  process.stderr.write(`\n!!! SKIPPED: ${tests}. ${remedy}\n\n`);
}
