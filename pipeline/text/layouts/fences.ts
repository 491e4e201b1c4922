/**
 * How another program writes its fences. A "field" is a table's column, a JSON member or a Feature's property. Case
 * and punctuation in its name do not count, and a dot leads into an object, or into a cell that holds JSON.
 */
export interface FenceLayout {
  name: string;
  /** A record that has one of these fields is in this layout. */
  marks: string[];
  /** The field that holds each of our settings. A setting's name states the unit that the layout uses. */
  settings: Record<string, string>;
  /** Whether a setting of 0 means that there is none. */
  zeroIsUnset?: boolean;
  /** Fields that narrow a fence in a way that we cannot follow, and how. A fence that sets one is refused. */
  unsupported?: Record<string, string>;
  /** A list of the recurring periods in which the fence counts. */
  periods?: string;
  /** The shape is WKT with the latitude first, or `CIRCLE (LAT LON, METRES)`. */
  latitudeFirstText?: {
    field: string;
    /** A file that has only these fields is in this layout, even with none of its marks. */
    allFields: string[];
    /** For a line that states none. */
    lineRadiusMeters: number;
  };
  /** Each row is one point of a line. These are its columns. */
  rowsOfLine?: { id: string; order: string; latitude: string; longitude: string };
}

/** From `model/Geofence.java`, `geofence/` and `OverspeedEventHandler.java` in Traccar's source. */
const TRACCAR: FenceLayout = {
  name: "Traccar's geofences",
  marks: ['calendarId'],
  settings: { speedLimitKnots: 'attributes.speedLimit', radiusMeters: 'attributes.polylineDistance' },
  zeroIsUnset: true,
  unsupported: {
    calendarId: 'ties the fence to a calendar that is not in this file',
    'attributes.floor': 'limits the fence by altitude',
    'attributes.ceiling': 'limits the fence by altitude',
  },
  latitudeFirstText: {
    field: 'area',
    allFields: ['id', 'name', 'description', 'area', 'attributes', 'calendarId'],
    lineRadiusMeters: 25,
  },
};

/** From the GTFS Schedule Reference, `shapes.txt`. Its rows may come in any order. */
const GTFS_SHAPES: FenceLayout = {
  name: 'GTFS shapes',
  marks: ['shape_pt_lat'],
  settings: {},
  rowsOfLine: {
    id: 'shape_id',
    order: 'shape_pt_sequence',
    latitude: 'shape_pt_lat',
    longitude: 'shape_pt_lon',
  },
};

/** From "Geofencing GeoJSON data" in the Azure Maps documentation. Its `radius` is in metres, as ours is. */
const AZURE_MAPS: FenceLayout = {
  name: 'Azure Maps geofences',
  marks: ['geometryId', 'validityTime'],
  settings: { id: 'geometryId', endsAt: 'validityTime.expiredTime' },
  periods: 'validityTime.validityPeriod',
};

const KML_TIME_SPAN: FenceLayout = {
  name: "KML's TimeSpan",
  marks: ['timespan'],
  settings: { startsAt: 'timespan.begin', endsAt: 'timespan.end' },
};

/** Layouts that one record shows, so they are also known over HTTP and Kafka. */
export const RECORD_LAYOUTS: FenceLayout[] = [AZURE_MAPS, KML_TIME_SPAN];

/** Layouts that change how a shape is read. The whole file is looked at to know them. */
export const FILE_LAYOUTS: FenceLayout[] = [TRACCAR, GTFS_SHAPES];
