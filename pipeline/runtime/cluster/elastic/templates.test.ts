import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RECORDS } from '../../../../schemas/records/all.ts';
import { POSITIONS } from '../../../../schemas/records/position.ts';
import { mappingOf } from './documents.ts';
import { indexKindOf, templateOf } from './templates.ts';

const fileOf = (kind) => JSON.parse(readFileSync(`elastic-mappings/${kind}.json`, 'utf8'));

test.each(RECORDS)('elastic-mappings/ shows the template that is installed for $name', (record) => {
  expect(fileOf(indexKindOf(record))).toEqual(templateOf(record));
});

test("a vehicle's fields are mapped as a position's are", () => {
  expect(mappingOf(POSITIONS)).toMatchObject(fileOf('vehicles').template.mappings.properties);
});
