import { type Attributes, type Span, trace } from '@opentelemetry/api';
import * as semconv from '../../semconv.js';

const INFERENCE_OPERATIONS = new Set<unknown>(['chat', 'generate_content', 'text_completion']);
/** Those of ADK and of `ai` say what they are only in their names, at least until they end. */
const INFERENCE_NAMES = /^call_llm$|^ai\.\w+\.do(?:Generate|Stream)$/;

/** The API cannot read a span, but a recording span of the SDK shows these. */
type ReadableSpan = Span & { readonly name?: string; readonly attributes?: Attributes; readonly span?: ReadableSpan };

/** The active span, if another instrumentation made it for a model call. */
function activeInferenceSpan(): Span | undefined {
  const span: ReadableSpan | undefined = trace.getActiveSpan();
  if (!span?.isRecording()) return undefined;
  // OpenInference makes a wrapper of its span the active one.
  const { name = '', attributes = {} } = span.span ?? span;
  const operation = attributes[semconv.ATTR_GEN_AI_OPERATION_NAME];
  if (operation !== undefined && INFERENCE_OPERATIONS.has(operation)) return span;
  const isInference =
    INFERENCE_NAMES.test(name) ||
    attributes['openinference.span.kind'] === 'LLM' ||
    attributes['llm.request.type'] === 'chat';
  return isInference ? span : undefined;
}

/** Whether one model call runs on a compacted context, and the spans of other instrumentations that are to say so. */
export class CompactedMark {
  readonly #spans = new Set<Span>();
  isCompacted = false;
  /** Unknown where the request carries a compaction that another process saw. */
  compactionId: string | undefined;

  set(compactionId: string | undefined): void {
    this.isCompacted = true;
    this.compactionId = compactionId;
    for (const span of this.#spans) this.#putOn(span);
  }

  noteActiveSpan(): void {
    const span = activeInferenceSpan();
    if (!span) return;
    this.#spans.add(span);
    if (this.isCompacted) this.#putOn(span);
  }

  forgetSpans(): void {
    this.#spans.clear();
  }

  #putOn(span: Span): void {
    if (!span.isRecording()) return;
    span.setAttribute(semconv.ATTR_GEN_AI_CONVERSATION_COMPACTED, true);
    if (this.compactionId !== undefined) span.setAttribute(semconv.ATTR_GEN_AI_COMPACTION_ID, this.compactionId);
  }
}
