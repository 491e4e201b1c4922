import { Refusal } from '../../schemas/refusal.ts';

const OGR = 'convert it with GDAL: ogr2ogr -f GeoJSON -t_srs EPSG:4326 out.geojson FILE';
const OFFICE = 'save it as XLSX or CSV, or convert it with LibreOffice: soffice --convert-to xlsx FILE';
const babel = (format: string): string =>
  `convert it with GPSBabel: gpsbabel -i ${format} -f FILE -o gpx -F out.gpx`;
const root = (name: string): string => `^[^<]{0,9}(<[?!][^>]*>\\s*){0,9}<(\\w+:)?(${name})[\\s>]`;

/** Formats that we do not read: a name, a pattern for the first bytes as Latin-1 text, and the way out. */
const OTHER_FORMATS = [
  ['a GeoPackage or another SQLite database', '^SQLite format 3\0', OGR],
  ['FlatGeobuf', '^fgb\x03fgb', OGR],
  ['OpenStreetMap data', `^\0\0\0.\n\tOSMHeader|${root('osm')}`, `${OGR} multipolygons`],
  ['GML', `${root('FeatureCollection')}`, OGR],
  ['Esri JSON', '^(?!.*"FeatureCollection")\\s*\\{.*?"geometryType"\\s*:\\s*"esriGeometry', OGR],
  ['a MapInfo file', '^(!table|Version +\\d+\\s+Charset )', OGR],
  ['a DXF drawing', '^\\s*0\\s+SECTION\\s+2\\s', OGR],
  [
    'the .dbf table of a Shapefile',
    '^\x03.[\x01-\x0c][\x01-\x1f].{8}\0\0',
    'give its .shp file, or a ZIP of them all',
  ],
  ['the .prj of a Shapefile', '^(PROJ|GEOG)CR?S\\[', 'give its .shp file, or a ZIP of them all'],
  ['a Garmin FIT file', '^.{8}\\.FIT', babel('garmin_fit')],
  ['a Garmin TCX file', root('TrainingCenterDatabase'), babel('gtrnctr')],
  ['a Garmin GDB file', '^MsRcf', babel('gdb')],
  ['an IGC flight log', '^A[^\n]*\n(H[^\n]*\n){0,20}HFDTE', babel('igc')],
  ['an OziExplorer track', '^OziExplorer Track', babel('ozi')],
  [
    'a log of AIS sentences',
    '^(\\\\[^\n]{0,99}\\\\)?!..VD[MO],(?!.*\\$..RMC)',
    'decode it with gpsd: gpsdecode -j < FILE',
  ],
  ['an old Excel workbook (XLS), or one with a password', '^\xd0\xcf\x11\xe0', OFFICE],
  ['an Excel 2003 XML workbook', root('Workbook'), OFFICE],
  ['an Arrow or Feather file', '^ARROW1', 'convert it with GDAL: ogr2ogr -f Parquet out.parquet FILE'],
  ['an Avro container', '^Obj\x01', 'convert it with fastavro: fastavro FILE > out.ndjson'],
  ['a 7-Zip or RAR archive', "^(7z\xbc\xaf'|Rar!\x1a)", 'unpack it: 7z x FILE'],
  ['a tar archive', '^.{257}ustar', 'unpack it: tar xf FILE'],
  ['packed with bzip2', '^BZh\\d1AY&SY', 'unpack it: bunzip2 FILE'],
  ['packed with xz', '^\xfd7zXZ', 'unpack it: unxz FILE'],
  ['packed with Zstandard', '^\\(\xb5/\xfd', 'unpack it: unzstd FILE'],
  ['a PDF or a picture', '^(%PDF-|\x89PNG|\xff\xd8\xff|II\\*\0|MM\0\\*)', 'export the data itself'],
  [
    'a web page',
    '^\\s*<(!DOCTYPE html|!doctype html|html)',
    'download the data file itself, not the page about it',
  ],
  ['only a pointer to a file in Git LFS', '^version https://git-lfs', 'fetch that: git lfs pull'],
].map(([name, start, mend]) => ({ name, start: new RegExp(start, 's'), mend }));

/** The same for archives, by the name of a member. */
const OTHER_ARCHIVES = [
  { name: 'an OpenDocument or XLSB workbook', member: /^(content\.xml|xl\/workbook\.bin)$/, mend: OFFICE },
  { name: 'an Esri file geodatabase', member: /\.gdbtable$/, mend: `unzip it, and ${OGR}` },
];

export function refuseOtherFormat(head: string): void {
  refuse(OTHER_FORMATS.find(({ start }) => start.test(head)));
}

export function refuseOtherArchive(members: string[]): void {
  refuse(OTHER_ARCHIVES.find(({ member }) => members.some((name) => member.test(name))));
}

/** For a file in a format that we read, which uses a part of it that we do not. */
export function needsGdal(cause: string): Refusal {
  return new Refusal('invalid', `${cause}: ${OGR}`);
}

function refuse(format?: { name: string; mend: string }): void {
  if (format)
    throw new Refusal('invalid', `it is ${format.name}, which Fenceline does not read: ${format.mend}`);
}
