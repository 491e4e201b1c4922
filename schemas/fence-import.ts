import Type, { type Static } from 'typebox';
import { LIMITS } from './limits.ts';
import { Bounds } from './map.ts';
import { Id, Name, UserData } from './scalars.ts';

/** What an import does to one fence, the gravest first. */
export const IMPORT_OUTCOMES = ['replaced', 'changed', 'added', 'unchanged'] as const;
export type ImportOutcome = (typeof IMPORT_OUTCOMES)[number];

export const MAX_FENCES_LISTED = 100;

const flag = (description?: string) => Type.Optional(Type.Boolean({ description }));

export const ImportedFence = Type.Object({
  fence: Type.Unsafe<object>({ ...UserData, description: 'A fence or a tether' }),
  unstated: Type.Array(Type.Enum(['name', 'rule', 'marginMeters', 'otherRecipients']), {
    description:
      'Fields that hold only a default, so a stored value stays. `otherRecipients` keeps the stored recipients ' +
      'of each channel that `notify` does not use',
  }),
});
export type ImportedFence = Static<typeof ImportedFence>;

export const ImportQuery = Type.Object({
  replace: flag('Replace fences that share only their number'),
  overwrite: flag('Drop the stored settings that the file does not state'),
  preview: flag('Say what would happen, and save nothing'),
  stamp: Type.Optional(
    Type.String({ description: "A preview's. Answers 412 if that preview no longer holds" }),
  ),
});
export type ImportQuery = Static<typeof ImportQuery>;

export const ImportReceipt = Type.Object({
  counts: Type.Record(Type.Enum(IMPORT_OUTCOMES), Type.Integer()),
  fences: Type.Array(
    Type.Object({
      id: Id,
      name: Name,
      formerName: Type.Optional(Name),
      outcome: Type.Enum(IMPORT_OUTCOMES),
      changes: Type.Array(Type.String(), { description: 'The fields that get another value' }),
      losses: Type.Array(Type.String(), { description: 'The fields that are dropped' }),
    }),
    { description: `At most ${MAX_FENCES_LISTED}, replaced and changed ones first` },
  ),
  stamp: Type.String(),
  warnings: Type.Array(Type.String()),
});
export type ImportReceipt = Static<typeof ImportReceipt>;

export const FenceFileQuery = Type.Object({
  radiusMeters: Type.Optional(
    Type.Number({ exclusiveMinimum: 0, maximum: LIMITS.radiusMeters, description: 'For points and lines' }),
  ),
  idField: Type.Optional(Id),
  nameField: Type.Optional(Id),
  plainFields: Type.Optional(
    Type.Array(Type.String(), { description: 'Columns or properties that are not settings' }),
  ),
  idPrefix: Type.Optional(Id),
  layer: Type.Optional(Type.String({ description: 'The sheet, layer or zipped file, if there are several' })),
  mapping: Type.Optional(Type.String({ description: "Where each of a fence's fields is found, as JSON" })),
  encoding: Type.Optional(Type.Enum(['utf-8', 'windows-1252', 'utf-16le'])),
  noIds: flag('Pass over the ids in the file'),
  skipInvalid: flag('Leave out what would refuse the file'),
  swapAxes: flag(),
  ...ImportQuery.properties,
});
export type FenceFileQuery = Static<typeof FenceFileQuery>;

export const FenceFileReceipt = Type.Object({
  saved: Type.Integer({ description: "The file's fences, unchanged ones included. 0 in a preview" }),
  skipped: Type.Integer(),
  reasons: Type.Array(Type.String(), { description: 'Why the first few were skipped' }),
  ...ImportReceipt.properties,
  bounds: Type.Optional(Bounds),
});
export type FenceFileReceipt = Static<typeof FenceFileReceipt>;
