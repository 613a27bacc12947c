import { type MeterProvider, metrics, type TracerProvider, trace } from '@opentelemetry/api';
import { guard, reportFault } from '../base/guard.js';
import type { CompactionInstrumentationConfig, Pin } from '../model/config.js';
import { type EventProvider, globalLoggerProvider } from './otel/logger-provider.js';

/** One instance of the instrumentation. A provider that is absent stands for the global one. */
export interface Instance {
  config: CompactionInstrumentationConfig;
  tracerProvider?: TracerProvider | undefined;
  meterProvider?: MeterProvider | undefined;
  loggerProvider?: EventProvider | undefined;
}

/** The enabled instances. Telemetry is emitted once for all of them, and each one's listeners run. */
export class Instances {
  readonly all: readonly Instance[];

  constructor(all: readonly Instance[] = []) {
    this.all = all;
  }

  /** With `instance` as the newest. */
  with(instance: Instance): Instances {
    return new Instances([...this.without(instance).all, instance]);
  }

  without(instance: Instance): Instances {
    return new Instances(this.all.filter((other) => other !== instance));
  }

  /** A setting that can have only one value: that of the newest instance that sets it. */
  setting<Value>(read: (instance: Instance) => Value | undefined): Value | undefined {
    for (let index = this.all.length - 1; index >= 0; index--) {
      const value = read(this.all[index] as Instance);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  option<Name extends keyof CompactionInstrumentationConfig>(name: Name): CompactionInstrumentationConfig[Name] {
    return this.setting(({ config }) => config[name]);
  }

  /** These three are looked up on each use: one taken before the app registers its own would stay a no-op for good. */
  get tracerProvider(): TracerProvider {
    return this.setting((instance) => instance.tracerProvider) ?? trace.getTracerProvider();
  }

  get meterProvider(): MeterProvider {
    return this.setting((instance) => instance.meterProvider) ?? metrics.getMeterProvider();
  }

  get loggerProvider(): EventProvider {
    return this.setting((instance) => instance.loggerProvider) ?? globalLoggerProvider();
  }

  /** The SDK's own providers that telemetry goes to. The global tracer provider is behind a proxy. */
  get providers(): object[] {
    const tracers = this.tracerProvider;
    return [Reflect.get(tracers, 'getDelegate')?.call(tracers) ?? tracers, this.meterProvider, this.loggerProvider];
  }

  pinsOf(conversationId: string | undefined): Pin[] {
    const pinsOf = ({ pinned }: CompactionInstrumentationConfig): unknown => {
      const pins: unknown = typeof pinned === 'function' ? pinned(conversationId) : pinned;
      if (pins instanceof Promise)
        reportFault(new TypeError('pinned must return its texts at once, and not a promise'));
      return pins;
    };
    return this.all
      .flatMap(({ config }) => guard(() => pinsOf(config)))
      .filter((pin) => typeof pin === 'string' || pin instanceof RegExp);
  }
}
