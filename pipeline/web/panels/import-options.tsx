import type { JSX } from 'preact';
import type { FenceFileQuery } from '../../../schemas/fence-import.ts';
import { Check, Field, Select } from '../parts/form.tsx';
import { NumberField } from '../parts/parsed-fields.tsx';
import { session } from '../state/session.ts';

export type Options = Omit<FenceFileQuery, 'plainFields'> & { plainFields?: string; owner?: string };

/** The readers' messages name options as the command line spells them. These are the same options here. */
const LABELS = {
  radius: 'Radius (m)',
  'id-field': 'Id field',
  'name-field': 'Name field',
  'plain-fields': 'Plain fields',
  'id-prefix': 'Id prefix',
  layer: 'Sheet or layer',
  mapping: 'Mapping (JSON)',
  encoding: 'Encoding',
  'no-ids': "Ignore the file's ids",
  'skip-invalid': 'Skip bad fences',
  'swap-axes': 'Swap latitude and longitude',
  replace: 'Replace fences with the same number',
  overwrite: 'Drop settings that the file does not state',
} as const;
const ENCODINGS = { 'utf-8': 'UTF-8', 'windows-1252': 'Windows-1252', 'utf-16le': 'UTF-16' };

export function OptionFields({
  options,
  onChange,
}: {
  options: Options;
  onChange(changed: Options): void;
}): JSX.Element {
  const text = (
    label: string,
    name: 'idField' | 'nameField' | 'plainFields' | 'idPrefix' | 'layer' | 'mapping' | 'owner',
  ): JSX.Element => (
    <Field label={label} value={options[name]} onValue={(value) => onChange({ [name]: value })} />
  );
  const check = (
    label: string,
    name: 'noIds' | 'skipInvalid' | 'swapAxes' | 'replace' | 'overwrite',
  ): JSX.Element => (
    <Check label={label} value={options[name]} onValue={(value) => onChange({ [name]: value })} />
  );
  return (
    <div class="stack">
      <div class="pair">
        <NumberField
          label={LABELS.radius}
          value={options.radiusMeters}
          onValue={(radiusMeters) => onChange({ radiusMeters })}
        />
        <Select
          label={LABELS.encoding}
          options={ENCODINGS}
          value={options.encoding ?? 'utf-8'}
          onValue={(encoding) => onChange({ encoding })}
        />
        {text(LABELS['name-field'], 'nameField')}
        {text(LABELS['id-field'], 'idField')}
        {text(LABELS['id-prefix'], 'idPrefix')}
        {text(LABELS['plain-fields'], 'plainFields')}
        {text(LABELS.layer, 'layer')}
        {text(LABELS.mapping, 'mapping')}
        {session.value?.owner === undefined && text('Owner', 'owner')}
      </div>
      {check(LABELS['skip-invalid'], 'skipInvalid')}
      {check(LABELS['swap-axes'], 'swapAxes')}
      {check(LABELS['no-ids'], 'noIds')}
      {check(LABELS.replace, 'replace')}
      {check(LABELS.overwrite, 'overwrite')}
    </div>
  );
}

export function inPageTerms(message: string): string {
  return message.replace(/(add )?--([a-z-]+)( [A-Z]+\b)?/g, (whole, add, name: string) => {
    if (name === 'projection') return 'fenceline import --projection';
    return Object.hasOwn(LABELS, name)
      ? `${add ? 'tick ' : ''}“${LABELS[name as keyof typeof LABELS]}”`
      : whole;
  });
}
