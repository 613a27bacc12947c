import type { History, Item, ItemReader } from '../model/item.js';
import { readItem, unreadableItem } from './read-item.js';

/** The list must not change while the call that it describes is in flight: copy it (shallowly) if the host may. */
export function historyOf<Entry>(entries: readonly Entry[], read: ItemReader<Entry> = readItem): History {
  return {
    length: entries.length,
    at(index) {
      const entry = entries[index] as Entry;
      try {
        return read(entry);
      } catch {
        return unreadableItem(entry);
      }
    },
  };
}

export function itemsOf(history: History, from = 0, to = history.length): Item[] {
  const items: Item[] = [];
  for (let index = from; index < to; index++) {
    const item = history.at(index);
    if (item) items.push(item);
  }
  return items;
}

/** Reads every entry now, so that later edits to the entries do not show. */
export const readItems = <Entry>(entries: readonly Entry[], read?: ItemReader<Entry>): Item[] =>
  itemsOf(historyOf(entries, read));
