export { type RedisStateOptions, redisState } from './redis/redis-state.js';
