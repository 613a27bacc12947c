import { ROW_SIZE } from './context.js';

/** In characters: many full contexts, and so further back than anyone rewinds. */
const GENERATION_SIZE = 8e6;

/** What is known of each row, by its id. The oldest are let go, so that a file of any length fits in memory. */
export class RecentRows<Row> {
  #newer = new Map<unknown, Row>();
  #older = new Map<unknown, Row>();
  #size = 0;
  #generations = 0;

  /** Whether a row that is not here may have been. */
  get hasDropped(): boolean {
    return this.#generations > 1;
  }

  get(id: unknown): Row | undefined {
    return this.#newer.get(id) ?? this.#older.get(id);
  }

  /** `size` is that of the text which the row adds. */
  set(id: unknown, row: Row, size = ROW_SIZE): void {
    this.#size += size;
    if (this.#size > GENERATION_SIZE) {
      [this.#older, this.#newer, this.#size] = [this.#newer, new Map(), size];
      this.#generations++;
    }
    this.#newer.set(id, row);
  }
}
