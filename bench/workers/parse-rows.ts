// The least that any reader of transcripts does: it parses each row of each file in a folder.
import { createReadStream, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const folder = process.argv[2] as string;
for (const name of readdirSync(folder))
  for await (const line of createInterface({ input: createReadStream(join(folder, name)) })) if (line) JSON.parse(line);
