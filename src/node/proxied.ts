/** Set by `record --proxy`, to the ports of its proxies. */
export const ENV_PROXY_PORTS = 'OTEL_COMPACTION_RECORDING_PROXIES';
