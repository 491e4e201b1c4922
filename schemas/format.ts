/** The version of the storage format that this code writes. A process refuses data of a newer one. */
export const FORMAT_VERSION = 2;
