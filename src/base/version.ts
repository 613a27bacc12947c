export const PACKAGE_NAME = 'otel-compaction';
export const PACKAGE_VERSION = '0.14.0';
