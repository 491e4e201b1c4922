const MEBIBYTE = 1024 * 1024;

/** What Fenceline refuses to go past. Each stands well above real use; docs/limits.md lists them. */
export const LIMITS = {
  bodyBytes: 32 * MEBIBYTE,
  unpackedKafkaBatchBytes: 128 * MEBIBYTE,
  positionsPerRequest: 100_000,
  itemsPerRequest: 100_000,
  idLength: 256,
  nameLength: 1000,
  tagsPerItem: 100,
  vehiclesPerFence: 100_000,
  verticesPerFence: 500_000,
  radiusMeters: 20_000_000,
  aroundRadiusMeters: 100_000,
  aroundFencesPerOwner: 1000,
  /** A pair is a vehicle and a fence that is followed for it. Extra pairs are those past each vehicle's free ones. */
  pairsPerVehicle: 1000,
  freePairsPerVehicle: 20,
  extraPairsPerOwner: 200_000,
  conditionsPerFilter: 20,
  destinationsPerFence: 20,
  attributesBytes: 16 * 1024,
  propertiesBytes: 64 * 1024,
  nestingDepth: 16,
  pageSize: 1000,
  pointsPerSearch: 1000,
  nearestPerRequest: 10_000,
  clockAheadMs: 10 * 60_000,
  rejectedInputBytes: 4096,
} as const;
