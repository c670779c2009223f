import { badInput, messageOf } from '../../shared/errors.js';
import {
  type AttemptReport,
  type Caller,
  JobReport,
  type MessageFns,
  Receipt,
  TaskReport,
} from '../../shared/generated/mronline/v1/hook.js';
import { Policy } from '../../shared/generated/mronline/v1/policy.js';
import { isJobId, jobOfAttempt, jobOfContainer } from '../../shared/hadoop-ids.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import type { PostedReport } from '../news/task-folds.js';
import type { JobReports } from './job-reports.js';
import type { PolicyBox } from './policy-box.js';
import { Refusal } from './refusal.js';

export interface Route {
  path: string;
  limitBytes: number;
  /** Gives the answer's JSON. Throws a bad-input error for a bad body. */
  answer(body: Buffer, caller: Caller, hasLeft: () => boolean): unknown;
}

export interface RouteTargets {
  jobReports: JobReports;
  policies: PolicyBox;
  /** False if it was not taken. */
  takeTaskReport: (posted: PostedReport) => boolean;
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

/** The stream is shared, and the master would end it at a value that it cannot decode, such as a count over 2 ** 53. */
function fitForStream<Message>(codec: MessageFns<Message>, json: object): Message {
  return codec.decode(codec.encode(codec.fromJSON(json)).finish());
}

const hasIds = ({ attemptId, containerId }: AttemptReport) =>
  jobOfAttempt(attemptId) !== undefined && jobOfContainer(containerId) !== undefined;

/** Most interim reports are replaced before they are due, so one is read in full only then. */
function postedReport(body: Buffer, caller: Caller): PostedReport {
  const whole = () => read(body, 'attemptId', (json) => ({ ...fitForStream(TaskReport, json), caller }));
  const { attemptId, interim } = read(body, 'attemptId', (json) => {
    const given = json as { attemptId?: unknown; interim?: unknown };
    const id = typeof given.attemptId === 'string' ? given.attemptId : '';
    return jobOfAttempt(id) !== undefined && { attemptId: id, interim: given.interim === true };
  });
  const last = interim ? undefined : { ...whole(), interim };
  function readWhenDue(): TaskReport | undefined {
    try {
      return last ?? whole();
    } catch {
      return undefined;
    }
  }
  return {
    userId: caller.userId,
    attemptId,
    interim,
    awaited: last?.awaited ?? false,
    bytes: body.length,
    read: readWhenDue,
  };
}

export function createRoutes({ jobReports, policies, takeTaskReport }: RouteTargets): Route[] {
  return [
    {
      path: '/v1/job-report',
      limitBytes: 64 * BYTES_PER_MB,
      async answer(body, caller, hasLeft) {
        const report = read(body, 'jobId', (json) => {
          const given = fitForStream(JobReport, json);
          // Real ids make each attempt cost its user here at least what it costs the whole node at the master.
          if (!given.attempts.every(hasIds)) throw badInput('an attempt has no valid attemptId or containerId');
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
        if (takeTaskReport(postedReport(body, caller))) return {};
        throw new Refusal(429, `User ${caller.userId} has too many reports waiting`);
      },
    },
  ];
}
