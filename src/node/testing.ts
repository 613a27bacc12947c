// A client takes `fetch` when it is made, which may be long before the first test runs.
import './register.js';

export { assertRemembers } from './facts/assert-remembers.js';
