import { fieldsOf } from '../../src/observer/index.js';

/** The app called the request off, which is no fault of the summariser's. The first is both clients' own class. */
export const isAbort = (error: unknown): boolean =>
  fieldsOf(error).constructor?.name === 'APIUserAbortError' || fieldsOf(error).name === 'AbortError';
