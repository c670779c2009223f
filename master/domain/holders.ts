import type { JobSummary } from './views.js';

type Format = (gbSeconds: number) => string;

function describeResizing({ applicationMasterMb, applicationMasterSavedGbSeconds = 0 }: JobSummary, format: Format) {
  const saved = Math.round(applicationMasterSavedGbSeconds);
  const clauses = [
    saved > 0 && `about ${format(saved)} less than at its own size`,
    applicationMasterMb !== undefined && `last seen with ${applicationMasterMb} MB`,
  ].filter((clause) => clause !== false);
  return clauses.length > 0 ? ` (${clauses.join(', ')})` : '';
}

function describeApplicationMaster(job: JobSummary, format: Format, held: string): string {
  const { engine, unknownSizes } = job;
  if (!unknownSizes)
    return `${held} by the ApplicationMaster${engine ? ' while this DAG ran' : describeResizing(job, format)}`;
  return engine ? "the session's ApplicationMaster is not counted" : "the ApplicationMaster's size is unknown";
}

/** Who held a job's memory, its tasks first. The parts are rounded so as to add up to the rounded whole. */
export function describeHolders(job: JobSummary, format: Format): [string, ...string[]] {
  const [containers, idle] = [Math.round(job.taskGbSeconds), Math.round(job.idleGbSeconds ?? 0)];
  const whoIdled = job.engine ? 'idle containers' : 'containers before and after their task';
  return [
    `${format(containers - idle)} by tasks`,
    ...(idle > 0 ? [`${format(idle)} by ${whoIdled}`] : []),
    describeApplicationMaster(job, format, format(Math.round(job.gbSeconds) - containers)),
  ];
}
