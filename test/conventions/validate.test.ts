import { describe, expect, it } from 'vitest';
import { validateEvent, validateMetric, validateSpan } from '../../src/cli/check/rules/validate.js';

const own = (fields) =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [`gen_ai.compaction.${key}`, value]));
const rules = (violations) => violations.map(({ rule }) => rule);

describe('a span', () => {
  const minimal = { 'gen_ai.operation.name': 'compact_context', ...own({ id: 'c1', outcome: 'applied' }) };
  const validate = (attributes, name = 'compact_context') =>
    validateSpan({ name, attributes: { ...minimal, ...attributes } });

  it.each([
    ['only what is required', {}],
    ['counts that add up', own({ items_before: 16, items_after: 5, items_removed: 12, items_modified: 4 })],
    ['types that add up', own({ items_removed: 3, 'removed.tool_call': 1, 'removed.tool_result': 2 })],
    ['a total without its types', own({ items_removed: 3 })],
    ['sizes without a count of the removed', own({ items_before: 16, items_after: 5 })],
    ['a context that grew', own({ tokens_before: 10, tokens_after: 90, tokens_source: 'estimate' })],
    ['a range of one instant', own({ start_timestamp: 1767225600, end_timestamp: 1767225600 })],
    ['a skip reason of its own', own({ outcome: 'skipped', skip_reason: 'quiet_hours' })],
    ['any error type', { ...own({ outcome: 'failed' }), 'error.type': 'TypeError' }],
    [
      "ADK's keys",
      own({ event_count: 4, event_retention_size: 2, compaction_interval: 2, overlap_size: 1, result_event_id: 'e' }),
    ],
    ['attributes of other conventions', { 'session.id': 's', 'gen_ai.request.model_family': 'gpt', constructor: 1 }],
    ['attributes that are not set', { ...own({ items_before: null }), 'gen_ai.request.model': undefined }],
  ])('may have %s', (_what, attributes) => {
    expect(validate(attributes)).toEqual([]);
  });

  it.each([
    ['required-attribute', { 'gen_ai.operation.name': undefined }],
    ['required-attribute', own({ id: undefined })],
    ['required-attribute', own({ outcome: null })],
    ['attribute-type', own({ items_before: '16' })],
    ['attribute-type', own({ items_before: 1.5 })],
    ['attribute-type', own({ start_timestamp: Number.NaN })],
    ['attribute-type', { 'gen_ai.conversation.id': 7 }],
    ['enum-value', own({ effect: 'delete' })],
    ['enum-value', own({ outcome: 'declined' })],
    ['enum-value', { 'gen_ai.operation.name': 'chat' }],
    ['undefined-name', own({ items_lost: 3 })],
    ['misplaced-attribute', own({ item_type: 'summary' })],
    ['forbidden-attribute', { 'gen_ai.usage.input_tokens': 117 }],
    ['forbidden-attribute', { 'gen_ai.request.model': 'gpt-5-mini' }],
    ['negative-value', own({ items_after: -1 })],
    ['timestamp-unit', own({ start_timestamp: 1767225600000 })],
    ['timestamp-unit', own({ end_timestamp: 1767225600000 })],
    ['time-range', own({ start_timestamp: 1767225601, end_timestamp: 1767225600.5 })],
    ['removed-sum', own({ items_removed: 3, 'removed.tool_call': 1, 'removed.other': 1 })],
    ['removed-sum', own({ items_removed: 0, 'removed.summary': 1 })],
    ['item-counts', own({ items_before: 5, items_removed: 3, items_modified: 3 })],
    ['item-counts', own({ items_before: 16, items_removed: 12, items_after: 0 })],
    ['cached-tokens', own({ summarizer_input_tokens: 100, summarizer_cache_read_tokens: 55096 })],
    ['identifier-counts', own({ identifiers_removed: 2, identifiers_lost: 3 })],
    ['enum-value', own({ warnings: ['next_call_refused'] })],
  ])('breaks %s with %j', (rule, attributes) => {
    expect(rules(validate(attributes))).toEqual([rule]);
  });

  it('has the trigger in its name when, and only when, it has one', () => {
    expect(validate(own({ trigger: 'manual' }), 'compact_context manual')).toEqual([]);
    expect(rules(validate({}, 'compact_context manual'))).toEqual(['span-name']);
    expect(validate(own({ trigger: 'manual' }))).toEqual([
      { rule: 'span-name', message: 'the span is named "compact_context"; expected "compact_context manual"' },
    ]);
  });

  it('gets every violation at once, each naming its attribute', () => {
    expect(validate(own({ outcome: 'declined', items_before: 'a secret' }))).toEqual([
      { rule: 'enum-value', message: 'gen_ai.compaction.outcome is "declined"; expected applied or skipped or failed' },
      { rule: 'attribute-type', message: 'gen_ai.compaction.items_before must be of type int, not string' },
    ]);
  });
});

describe('a metric', () => {
  const dimensions = own({ framework: 'google_adk', trigger: 'custom', strategy: 'prune', effect: 'write' });
  const validate = (name, unit, attributes) => validateMetric({ name: `gen_ai.compaction.${name}`, unit, attributes });

  it.each([
    ['evaluations', '{evaluation}', own({ outcome: 'declined' })],
    ['duration', 's', own({ outcome: 'failed' })],
    ['tokens_before', '{token}', {}],
    ['tokens_after', undefined, {}],
    ['removed_items', '{item}', own({ item_type: 'reasoning' })],
  ])('%s is valid with the shared dimensions', (name, unit, attributes) => {
    expect(validate(name, unit, { ...dimensions, ...attributes })).toEqual([]);
  });

  it.each([
    ['undefined-name', 'count', undefined, {}],
    ['metric-unit', 'duration', 'ms', own({ outcome: 'applied' })],
    ['required-attribute', 'evaluations', undefined, {}],
    ['required-attribute', 'warnings', undefined, {}],
    ['enum-value', 'duration', 's', own({ outcome: 'declined' })],
    ['misplaced-attribute', 'evaluations', undefined, own({ outcome: 'skipped', skip_reason: 'no_change' })],
    ['id-on-metric', 'tokens_before', undefined, own({ id: 'c1' })],
    ['id-on-metric', 'tokens_before', undefined, { 'gen_ai.conversation.id': 'trip' }],
  ])('breaks %s as %s in %s with %j', (rule, name, unit, attributes) => {
    expect(rules(validate(name, unit, attributes))).toEqual([rule]);
  });
});

describe('an event', () => {
  const name = 'gen_ai.compaction.details';
  const messages = [{ role: 'assistant', parts: [{ type: 'compaction' }] }];
  const attributes = { 'gen_ai.operation.name': 'compact_context', 'gen_ai.compaction.id': 'c1' };

  it.each([
    ['structured', messages],
    ['as JSON', JSON.stringify(messages)],
  ])('carries its messages %s', (_form, value) => {
    expect(validateEvent({ name, attributes: { ...attributes, 'gen_ai.output.messages': value } })).toEqual([]);
  });

  it('needs its messages', () => {
    expect(validateEvent({ name, attributes })).toEqual([
      { rule: 'required-attribute', message: 'gen_ai.output.messages is required' },
    ]);
  });

  it('needs a defined name', () => {
    expect(rules(validateEvent({ name: 'gen_ai.compaction.detail', attributes }))).toEqual(['undefined-name']);
  });
});
