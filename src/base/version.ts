export const PACKAGE_NAME = 'otel-compaction';
export const PACKAGE_VERSION = '0.12.0';
