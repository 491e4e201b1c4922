/** A block of format 1 has no version and no names. These were its columns, in order. */
export const FORMAT_1_COLUMNS: Record<string, string> = {
  positions:
    'timeMs latitude longitude speedKmh heading accuracyMeters receivedAtMs late tie attributesNumber profileNumber',
  alerts:
    'typeNumber timeMs latitude longitude speedKmh distanceMeters createdAtMs sequence visitStartMs visitLatitude ' +
    'visitLongitude visitCause initial late reasonNumber fenceNumber profileNumber',
};
