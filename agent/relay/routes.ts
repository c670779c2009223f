import { badInput, messageOf } from '../../shared/errors.js';
import { type Caller, JobReport, Receipt, TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { Policy } from '../../shared/generated/mronline/v1/policy.js';
import { isJobId, jobOfAttempt, jobOfContainer } from '../../shared/hadoop-ids.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import type { JobReports } from './job-reports.js';
import type { PolicyBox } from './policy-box.js';
import { Refusal } from './refusal.js';

export interface Route {
  path: string;
  limitBytes: number;
  /** Gives the answer's JSON. Rejects with a bad-input error for a bad body. */
  answer(body: Buffer, caller: Caller, hasLeft: () => boolean): Promise<unknown>;
}

export interface RouteTargets {
  jobReports: JobReports;
  policies: PolicyBox;
  /** False if it was not taken. */
  takeTaskReport: (report: TaskReport) => boolean;
}

function read<Message>(body: Buffer, idField: string, parse: (json: object) => Message | false): Message {
  try {
    const message = parse(JSON.parse(body.toString()) as object);
    if (message === false) throw badInput(`it has no valid ${idField}`);
    return message;
  } catch (caught) {
    throw badInput(`The body was refused: ${messageOf(caught).slice(0, 200)}`, caught);
  }
}

export function createRoutes({ jobReports, policies, takeTaskReport }: RouteTargets): Route[] {
  return [
    {
      path: '/v1/job-report',
      limitBytes: 64 * BYTES_PER_MB,
      async answer(body, caller, hasLeft) {
        const report = read(body, 'jobId', (json) => {
          const given = JobReport.fromJSON(json);
          return isJobId(given.jobId) && { ...given, caller };
        });
        return Receipt.toJSON(await jobReports.relay(report, hasLeft));
      },
    },
    {
      path: '/v1/policy',
      limitBytes: 1024,
      async answer(body, { userId }) {
        const { containerId, version } = read(body, 'containerId', (json) => {
          const given = json as { containerId?: unknown; version?: unknown };
          const id = String(given.containerId);
          return jobOfContainer(id) !== undefined && { containerId: id, version: Number(given.version) };
        });
        const policy = await policies.next(userId, containerId, version, performance.now());
        return policy ? Policy.toJSON(policy) : {};
      },
    },
    {
      path: '/v1/task-report',
      limitBytes: 2 * BYTES_PER_MB,
      answer(body, caller) {
        const report = read(body, 'attemptId', (json) => {
          const given = TaskReport.fromJSON(json);
          // It will share a batch with others' news, so a value that cannot be encoded is refused now.
          TaskReport.encode(given);
          return jobOfAttempt(given.attemptId) !== undefined && { ...given, caller };
        });
        if (!takeTaskReport(report)) throw new Refusal(429, `User ${caller.userId} reports on too many tasks`);
        return Promise.resolve({});
      },
    },
  ];
}
