export const escapedForRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A character that letter case or a Unicode normal form may change into another: not ASCII, nor a dash, quote, arrow or tick. */
export const MAY_BE_RESPELT = /[^\0-\x7f\u2012-\u2016\u2018-\u2023\u2190-\u2199\u2500-\u27bf]/;
