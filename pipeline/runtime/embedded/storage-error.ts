import { Refusal } from '../../../schemas/refusal.ts';

/** A disk that takes no more is the operator's to mend, so it gets words for them and not a stack trace. */
export function explainStorageError(error: Error): Error {
  if (!/disk is full|disk I\/O error/.test(error.message)) return error;
  return new Refusal(
    'unavailable',
    `The data folder cannot be written (${error.message}). Free some space, then send this again.`,
  );
}
