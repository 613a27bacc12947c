import { EventEmitter } from 'node:events';

export type Queue = <Result>(job: () => Promise<Result>) => Promise<Result>;

/** A queue whose `start` is told of each new job. It gets a function that runs them all, one at a time. */
function draining(connect: (drain: () => Promise<void>) => () => unknown): Queue {
  const jobs: (() => Promise<unknown>)[] = [];
  let isBusy = false;
  const start = connect(async () => {
    if (isBusy) return;
    isBusy = true;
    for (let job = jobs.shift(); job; job = jobs.shift()) await job();
    isBusy = false;
  });
  return (job) =>
    new Promise((resolve, reject) => {
      jobs.push(() => job().then(resolve, reject));
      start();
    });
}

/** Each runs one job at a time, and later jobs in the async context of an earlier caller. */
export const QUEUES: Record<string, () => Queue> = {
  'a limiter that starts the next job from the last'() {
    const jobs: (() => void)[] = [];
    const advance = () => {
      jobs.shift();
      jobs[0]?.();
    };
    return (job) =>
      new Promise((resolve, reject) => {
        if (jobs.push(() => void job().then(resolve, reject).then(advance)) === 1) jobs[0]();
      });
  },
  'a limiter that awaits each job'() {
    const jobs: (() => void)[] = [];
    const run = async <Result>(job: () => Promise<Result>) => {
      try {
        return await job();
      } finally {
        jobs.shift();
        jobs[0]?.();
      }
    };
    return (job) =>
      new Promise((resolve) => {
        if (jobs.push(() => resolve(run(job))) === 1) queueMicrotask(jobs[0]);
      });
  },
  'a worker on an EventEmitter': () =>
    draining((drain) => {
      const events = new EventEmitter().on('job', drain);
      return () => events.emit('job');
    }),
  'a worker loop that the first caller started': () =>
    draining((drain) => {
      let wake: (() => void) | undefined;
      const loop = async () => {
        for (;;) {
          const woken = new Promise<void>((resolve) => {
            wake = resolve;
          });
          await drain();
          await woken;
        }
      };
      return () => (wake ? wake() : void loop());
    }),
};
