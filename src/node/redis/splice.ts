/** New text, and then the bytes of the old value from `from` to `to`, counted from 1 as in Lua. */
export interface Piece {
  text: string;
  from: number;
  to: number;
}

/** How to make the lines `next` of the lines `base`, which begin `offset` bytes into the old value. */
export function piecesOf(base: readonly string[], next: readonly string[], offset: number): Piece[] {
  const starts = [offset];
  for (const line of base) starts.push((starts.at(-1) as number) + Buffer.byteLength(line));
  const places = new Map(base.map((line, index) => [line, index]));

  let piece: Piece = { text: '', from: 1, to: 0 };
  const pieces = [piece];
  let last = Number.NaN;
  for (const line of next) {
    const goesOn = base[last + 1] === line;
    last = goesOn ? last + 1 : (places.get(line) ?? Number.NaN);
    if (!goesOn && piece.to > 0) {
      piece = { text: '', from: 1, to: 0 };
      pieces.push(piece);
    }
    if (Number.isNaN(last)) piece.text += line;
    else {
      if (!goesOn) piece.from = (starts[last] as number) + 1;
      piece.to = starts[last + 1] as number;
    }
  }
  return pieces;
}
