import { status } from '@grpc/grpc-js';
import type { JobReport, Receipt } from '../../shared/generated/mronline/v1/hook.js';
import type { Outcome } from '../../shared/generated/mronline/v1/telemetry.js';
import type { Uplink } from '../uplink.js';
import { Refusal } from './refusal.js';

const HTTP_STATUS_OF_GRPC = new Map<number, number>([
  [status.INVALID_ARGUMENT, 400],
  [status.PERMISSION_DENIED, 403],
  [status.NOT_FOUND, 404],
  [status.RESOURCE_EXHAUSTED, 429],
  [status.UNAVAILABLE, 503],
]);

interface Call {
  report: JobReport;
  hasLeft: () => boolean;
  resolve: (receipt: Receipt) => void;
  reject: (refusal: Refusal) => void;
}

const senderOf = ({ caller, jobId }: JobReport) => `${caller?.userId ?? ''} ${jobId}`;

/**
 * Passes jobs' reports to the master, one at a time for each job. A report repeats all that has had no receipt, so a
 * master that is behind is only ever sent the newest, and never one whose hook has stopped waiting.
 */
export class JobReports {
  private readonly sent = new Map<number, Call>();
  /** For each sender with a report at the master, the one that waits behind it. */
  private readonly next = new Map<string, Call | undefined>();
  private lastId = 0;

  constructor(private readonly uplink: Pick<Uplink, 'sendOnce' | 'connected'>) {}

  relay(report: JobReport, hasLeft: () => boolean): Promise<Receipt> {
    return new Promise((resolve, reject) => {
      const call = { report, hasLeft, resolve, reject };
      const sender = senderOf(report);
      this.next.get(sender)?.reject(new Refusal(503, 'A later report has taken its place'));
      if (this.next.has(sender)) this.next.set(sender, call);
      else this.send(call);
    });
  }

  settle({ id, receipt, refusalCode, refusal }: Outcome): void {
    const call = this.sent.get(id);
    if (!call) return;
    this.sent.delete(id);
    if (receipt) call.resolve(receipt);
    else call.reject(new Refusal(HTTP_STATUS_OF_GRPC.get(refusalCode) ?? 502, refusal));
    const sender = senderOf(call.report);
    const waiting = this.next.get(sender);
    this.next.delete(sender);
    if (waiting) this.send(waiting);
  }

  /** Each hook then reports again by itself. */
  loseAll(): void {
    for (const call of [...this.sent.values(), ...this.next.values()])
      call?.reject(new Refusal(503, 'The stream to the master ended'));
    this.sent.clear();
    this.next.clear();
  }

  private send(call: Call): void {
    const { report } = call;
    // A job's last report has no later one to make up for it.
    if (!this.uplink.connected() || (call.hasLeft() && report.finalState === '')) {
      call.reject(new Refusal(503, 'The master does not answer'));
      return;
    }
    const id = (this.lastId = (this.lastId + 1) % 2 ** 32);
    this.uplink.sendOnce({ jobReport: { id, report } });
    this.sent.set(id, call);
    this.next.set(senderOf(report), undefined);
  }
}
