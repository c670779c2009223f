import { writeFile } from 'node:fs/promises';
import { REFERENCE_FILE, referencePage } from './manual-reference.js';

await writeFile(REFERENCE_FILE, await referencePage());
