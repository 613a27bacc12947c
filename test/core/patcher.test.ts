import { expect, test } from 'vitest';
import { observeIterator } from '../../src/observer/patching/observe.js';
import { Patcher } from '../../src/observer/patching/patcher.js';

const fail = () => {
  throw new Error('ours');
};

function setUp() {
  class Sdk {
    double(value: number) {
      return value * 2;
    }
  }
  const seen: unknown[] = [];
  const patcher = new Patcher();
  const original = Sdk.prototype.double;
  patcher.setActive(true);
  const patch = () => patcher.method(Sdk.prototype, 'double', () => ({ returned: (value) => void seen.push(value) }));
  return { Sdk, seen, patcher, original, patch };
}

test('a method is patched once, put back, and patched again', () => {
  const { Sdk, seen, patcher, original, patch } = setUp();
  patch();
  patch();
  new Sdk().double(1);
  patcher.setActive(false);
  expect(Sdk.prototype.double).toBe(original);
  new Sdk().double(2);
  patcher.setActive(true);
  new Sdk().double(3);

  expect(seen).toEqual([2, 6]);
});

test('another library’s wrapper on top of ours is left alone', () => {
  const { Sdk, seen, patcher, patch } = setUp();
  patch();
  const ours = Sdk.prototype.double;
  Sdk.prototype.double = function (value) {
    return ours.call(this, value) + 1;
  };
  patcher.setActive(false);

  expect([new Sdk().double(1), seen]).toEqual([3, []]);
});

test.each([[fail], [() => ({ returned: fail, threw: fail })], [() => ({ wrapResult: fail })]])(
  'no fault of ours changes a result or an error (%#)',
  async (plan) => {
    const patcher = new Patcher();
    patcher.setActive(true);
    const theirs = new Error('theirs');

    expect(await patcher.wrap(async () => 1, plan)()).toBe(1);
    await expect(patcher.wrap(() => Promise.reject(theirs), plan)()).rejects.toBe(theirs);
  },
);

test('an iterator that is left early still cleans up, and ends once', async () => {
  const events: unknown[] = [];
  async function* count() {
    try {
      yield* [1, 2, 3];
    } finally {
      events.push('finally');
    }
  }
  const iterator = observeIterator(count(), {
    yielded: (value) => void events.push(value),
    ended: (early) => void events.push({ early }),
  });
  for await (const value of iterator) if (value === 2) break;
  await iterator.next();

  expect(events).toEqual([1, 2, 'finally', { early: true }]);
});
