/**
 * Shares `room` among texts of these lengths: short ones stand whole, and long ones share the rest equally. Gives the
 * length to which the long ones are cut, which is infinite if all of them fit.
 */
export function fairShare(lengths: number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}
