/** OpenFreeMap, which needs no account. Its styles, tiles, glyphs and sprites all come from this one origin. */
export const STREETS_ORIGIN = 'https://tiles.openfreemap.org';
