import { Evidence } from '../../shared/generated/mronline/v1/evidence.js';

/** Of a job whose tasks write only through Hadoop's own file committer. */
export const PLAIN_EVIDENCE = Evidence.create({ commitsFiles: true });
