import { destination, type Logger, pino, stdTimeFunctions } from 'pino';

/** JSON lines on standard error, which leaves standard output to what a command is run for. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label: string) => ({ level: label }) },
      // Clients hang whole requests, credentials included, on their errors.
      serializers: {
        err: (error: Error) => ({ type: error?.name, message: error?.message, stack: error?.stack }),
      },
    },
    destination({ fd: 2, sync: true }),
  );
}
