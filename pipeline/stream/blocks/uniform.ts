/** Whether a column's first rows all hold one value, which may be NaN. */
export function isUniform(column: ArrayLike<number>, rowCount = column.length): boolean {
  const first = column[0];
  if (Number.isNaN(first)) {
    for (let row = 1; row < rowCount; row++) if (!Number.isNaN(column[row])) return false;
    return true;
  }
  for (let row = 1; row < rowCount; row++) if (column[row] !== first) return false;
  return true;
}
