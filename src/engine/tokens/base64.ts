const PROBE_LENGTH = 256;
const PROBE = /[\w+/=-]{256}/y;
// Not `{256,}`, which takes stack for each character and overflows it on a file of some megabytes.
const UNBROKEN_RUN = /[\w+/=-]{256}[\w+/=-]*/g;
const BINARY_LABEL = /(?:;base64,|(?:data|base64|b64_json|blob|bytes|image|encrypted\w*|signature)\\?":\s?\\?")$/i;

/** Two in five of base64's characters are capitals. A long path has far fewer. */
const looksEncoded = (head: string): boolean =>
  /[a-z]/.test(head) && /\d/.test(head) && head.replace(/[^A-Z]/g, '').length > head.length / 8;

/** Tools and SDKs put images, files and ciphertext inside JSON and strings. They are not text, and are never sized. */
export function withoutBase64(text: string): string {
  if (!hasLongRun(text)) return text;
  return text.replace(UNBROKEN_RUN, (run, offset: number) => {
    const label = text.slice(Math.max(0, offset - 40), offset);
    return BINARY_LABEL.test(label) || looksEncoded(run.slice(0, PROBE_LENGTH)) ? '' : run;
  });
}

/** Finds any run of twice the probe's length, and in ordinary text gives up each probe within a word. */
function hasLongRun(text: string): boolean {
  for (let at = 0; at + PROBE_LENGTH <= text.length; at += PROBE_LENGTH) {
    PROBE.lastIndex = at;
    if (PROBE.test(text)) return true;
  }
  return false;
}
