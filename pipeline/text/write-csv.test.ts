import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { writeCsv } from './write-csv.ts';

it('writes a header, and leaves numbers and missing cells bare', async () => {
  expect(await writeCsv(['name', 'count'], [{ name: 'Yard, "north"', count: -1.5 }, { count: 0 }])).toBe(
    'name,count\r\n"Yard, ""north""",-1.5\r\n,0\r\n',
  );
});

it.each([
  ['=1+1', "'=1+1"],
  ['+1', "'+1"],
  ['-1', "'-1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  [' =1', "' =1"],
  ['\t=1', "\t'=1"],
  ['a;=1', "a;'=1"],
  ['＝1', "'＝1"],
  ['bus-12', 'bus-12'],
])('keeps %j from running as a formula', async (name, cell) => {
  expect(parse(await writeCsv(['name'], [{ name }]))).toEqual([['name'], [cell]]);
});

it('gives any text back to a CSV reader, but for apostrophes', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a,;"\r\n\t =-🚚') });
  const property = fc.asyncProperty(text, text, async (a, b) => {
    const [, cells] = parse(await writeCsv(['a', 'b'], [{ a, b }]));
    expect(cells.map((cell) => cell.replaceAll("'", ''))).toEqual([a, b]);
    for (const cell of cells) expect(cell).not.toMatch(/^\s*[=-]/);
  });
  await fc.assert(property, { seed: 5 });
});
