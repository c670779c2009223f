import { withDatabase } from '../../../master/store/database.js';

export interface JobLedger {
  /** How many attempts have ended. */
  ends: number;
  /** The state, in the store's words, of each ended attempt whose report had a receipt, by its id. */
  receipted: Map<string, string>;
}

const ENDS = `SELECT id, attempt ->> 'state' FROM attempts WHERE job_id = ? AND attempt ->> 'state' != 'running'`;

/** An end is lost if it had a receipt and is not stored so, and doubled if its job has more stored ends than it made. */
export function compareWithStore(ledgers: ReadonlyMap<string, JobLedger>, storeFile: string) {
  return withDatabase(storeFile, (database) => {
    const select = database.prepare<[string], [string, string]>(ENDS).raw();
    const found = { receiptedEnds: 0, lostEnds: 0, doubledEnds: 0 };
    for (const [jobId, { ends, receipted }] of ledgers) {
      const rows = select.all(jobId);
      const stored = new Map(rows);
      found.receiptedEnds += receipted.size;
      for (const [id, state] of receipted) if (stored.get(id) !== state) found.lostEnds++;
      found.doubledEnds += rows.length - Math.min(stored.size, ends);
    }
    return found;
  });
}
