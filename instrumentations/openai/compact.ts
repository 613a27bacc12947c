import { responses } from '../../src/formats/wire/responses.js';
import { type Fields, fieldsOf, type Reporter } from '../../src/observer/index.js';
import { beginCompact } from '../fetch/compact.js';
import { inWatchedFetch } from '../fetch/wire-call.js';
import { readBody } from '../shared/client-body.js';
import type { RequestPlan } from '../shared/client-call.js';

export function planCompact(body: Fields, reporter: Reporter): RequestPlan {
  const { compaction, ended } = beginCompact(reporter, readBody(responses, body), { framework: 'openai' });
  compaction.start();
  return {
    scope: { run: (work) => inWatchedFetch({ isOpen: true }, () => compaction.run(work)) },
    reply: {
      holdsSpan: true,
      parsed: (reply) => ended(responses.readReply(fieldsOf(reply))),
      event() {},
      ended: () => ended(undefined),
      threw: (error) => ended('failed', error),
    },
  };
}
