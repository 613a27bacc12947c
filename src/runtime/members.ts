import { type MeterProvider, metrics, type TracerProvider, trace } from '@opentelemetry/api';
import type { CompactionInstrumentationConfig } from '../config.js';
import { guard, reportFault } from '../guard.js';
import { type EventProvider, globalLoggerProvider } from '../telemetry/events.js';

/** One instance of the instrumentation. A provider that is absent stands for the global one. */
export interface Member {
  config: CompactionInstrumentationConfig;
  tracerProvider?: TracerProvider | undefined;
  meterProvider?: MeterProvider | undefined;
  loggerProvider?: EventProvider | undefined;
}

/** The enabled instances. Telemetry is emitted once for all of them, and each one's listeners run. */
export class Members {
  readonly all: readonly Member[];

  constructor(all: readonly Member[] = []) {
    this.all = all;
  }

  /** With `member` as the newest. */
  with(member: Member): Members {
    return new Members([...this.without(member).all, member]);
  }

  without(member: Member): Members {
    return new Members(this.all.filter((other) => other !== member));
  }

  /** A setting that can have only one value: that of the newest instance that sets it. */
  setting<Value>(read: (member: Member) => Value | undefined): Value | undefined {
    for (let index = this.all.length - 1; index >= 0; index--) {
      const value = read(this.all[index] as Member);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  option<Name extends keyof CompactionInstrumentationConfig>(name: Name): CompactionInstrumentationConfig[Name] {
    return this.setting(({ config }) => config[name]);
  }

  /** The SDK's own providers that telemetry goes to. The global tracer provider is behind a proxy. */
  get providers(): object[] {
    const tracers = this.setting((member) => member.tracerProvider) ?? trace.getTracerProvider();
    return [
      Reflect.get(tracers, 'getDelegate')?.call(tracers) ?? tracers,
      this.setting((member) => member.meterProvider) ?? metrics.getMeterProvider(),
      this.setting((member) => member.loggerProvider) ?? globalLoggerProvider(),
    ];
  }

  pinsOf(conversationId: string | undefined): string[] {
    const pinsOf = ({ pinned }: CompactionInstrumentationConfig): unknown => {
      const pins: unknown = typeof pinned === 'function' ? pinned(conversationId) : pinned;
      if (pins instanceof Promise)
        reportFault(new TypeError('pinned must return its texts at once, and not a promise'));
      return pins;
    };
    return this.all.flatMap(({ config }) => guard(() => pinsOf(config))).filter((pin) => typeof pin === 'string');
  }

  /** Each listener gets its own copy, and none is waited for. */
  tell<Message>(
    listenerOf: (config: CompactionInstrumentationConfig) => ((message: Message) => unknown) | undefined,
    message: Message,
  ): void {
    for (const { config } of this.all) guard(() => listenerOf(config)?.(structuredClone(message)));
  }
}
