export const PACKAGE_NAME = 'otel-compaction';
export const PACKAGE_VERSION = '0.13.0';
