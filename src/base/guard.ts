import { diag } from '@opentelemetry/api';

export function reportFault(fault: unknown): void {
  try {
    diag.error('otel-compaction: a fault was kept from the application', fault);
  } catch {
    // The diag logger is the user's code too, and there is nowhere left to report to.
  }
}

/** Every fault of ours, and of the user's callbacks, passes through here and never reaches the host. */
export function guard<Result>(work: () => Result): Result | undefined {
  try {
    const result = work();
    if (result instanceof Promise) return result.catch(reportFault) as Result;
    return result;
  } catch (fault) {
    reportFault(fault);
    return undefined;
  }
}
