import { parseJson } from '../../base/json.js';
import { UserError } from '../command.js';

/** Parsing takes several times a document's size, so this is what bounds the reader's memory. */
export const MAX_DOCUMENT_LENGTH = 16 * 2 ** 20;

/** No line inside an export request starts like this, so it shows where a torn one ends. */
export const REQUEST_START = /^\{\s*"resource(?:Spans|Logs|Metrics)"/;

export interface DocumentListener {
  onDocument(document: unknown, line: number): void;
  /** `isTorn`: it is on the last line, which ends with open brackets and no line break, as a killed writer leaves it. */
  onDamaged(text: string, line: number, isTorn: boolean): void;
}

/** Cuts text into JSON documents, however they are spread over lines, and holds one at a time. */
export class DocumentSplitter {
  private lineNumber = 1;
  private unfinishedLine = '';
  /** The lines of the open document, without their indentation. */
  private pieces: string[] = [];
  private length = 0;
  private firstLine = 1;
  private depth = 0;
  private lastLine: number | undefined;

  constructor(private readonly listener: DocumentListener) {}

  write(text: string): void {
    const lines = text.split('\n');
    const last = lines.pop() ?? '';
    for (const line of lines) this.endLine(line);
    this.unfinishedLine += last;
    this.checkLength(this.unfinishedLine.length);
  }

  end(): void {
    this.lastLine = this.lineNumber;
    this.endLine('');
    if (this.pieces.length > 0) this.close();
  }

  private endLine(ending: string): void {
    // Trimming also takes byte order marks, of which joined files have several.
    const line = (this.unfinishedLine + ending).trim();
    this.unfinishedLine = '';
    if (line !== '') this.readLine(line);
    this.lineNumber++;
  }

  private readLine(line: string): void {
    if (this.pieces[0]?.startsWith('{') && this.pieces.length === 1 && REQUEST_START.test(line)) this.close();
    this.checkLength(line.length);
    const document =
      this.pieces.length === 0 && line.startsWith('{') && line.endsWith('}') ? parseJson(line) : undefined;
    if (document) this.listener.onDocument(document, this.lineNumber);
    else this.scan(line);
  }

  /** Follows the brackets outside strings, to find where each document ends. */
  private scan(line: string): void {
    let start = 0;
    let isInString = false;
    for (let at = 0; at < line.length; at++) {
      const character = line[at];
      if (isInString) {
        if (character === '\\') at++;
        else if (character === '"') isInString = false;
      } else if (character === '{' || character === '[') this.depth++;
      else if (this.depth === 0) {
        if (character !== ' ' && character !== '\t' && character !== '\r') break;
      } else if (character === '"') isInString = true;
      else if ((character === '}' || character === ']') && --this.depth === 0) {
        this.add(line.slice(start, at + 1));
        start = at + 1;
        // One line is damaged once, however many brackets it has left.
        if (!this.close()) return;
      }
    }
    if (start === line.length) return;
    this.add(line.slice(start));
    // A JSON string cannot hold a line break.
    if (isInString || this.depth === 0) this.close();
  }

  private add(piece: string): void {
    if (this.pieces.length === 0) this.firstLine = this.lineNumber;
    this.pieces.push(piece);
    this.length += piece.length + 1;
  }

  /** Whether it was valid JSON. */
  private close(): boolean {
    const text = this.pieces.join('\n');
    const isTorn = this.firstLine === this.lastLine && this.depth > 0 && text.startsWith('{');
    this.pieces = [];
    this.length = this.depth = 0;
    const document = parseJson(text);
    if (document === undefined) this.listener.onDamaged(text, this.firstLine, isTorn);
    else this.listener.onDocument(document, this.firstLine);
    return document !== undefined;
  }

  private checkLength(more: number): void {
    if (this.length + more <= MAX_DOCUMENT_LENGTH) return;
    const line = this.pieces.length > 0 ? this.firstLine : this.lineNumber;
    throw new UserError(
      `the document at line ${line} is over the limit of ${MAX_DOCUMENT_LENGTH / 2 ** 20} MiB. Export smaller batches, one to a line, or split it with: jq -c '.resourceSpans[] as $r | $r.scopeSpans[].spans[] | {resourceSpans: [{resource: $r.resource, scopeSpans: [{spans: [.]}]}]}'`,
    );
  }
}
