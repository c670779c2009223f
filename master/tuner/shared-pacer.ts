import { maximum, sum } from '../../shared/statistics.js';
import type { JobProfile, Stage } from '../domain/job.js';
import { type Explain, runningIn, type Situation, type StageProgress } from '../domain/situation.js';
import { NO_CLAIM } from './capacity.js';
import { type Pace, Pacer } from './pacer.js';

/** So short a wait costs no reuse: a container that a next task wants is taken at once. */
const IDLE_RELEASE_MS = 1500;

/** Where a container runs tasks of any stage, they are paced as if all were of one. */
export class SharedPacer {
  private readonly all: Stage;
  private readonly pacer: Pacer;
  private toldReleased = false;

  constructor(
    { stages }: JobProfile,
    private readonly explain: Explain,
  ) {
    const largest = stages.reduce((one, other) => (other.own.containerMb > one.own.containerMb ? other : one));
    this.all = { ...largest, id: 'all', noun: 'task', plural: 'tasks', inputs: [], outputs: [], readsInput: true };
    this.pacer = new Pacer(this.all, (decision) => explain({ ...decision, stage: undefined }));
  }

  /** The same for every stage, whose tasks all count against it. */
  pace(situation: Situation): Pace {
    const running = runningIn(situation);
    const furthest = situation.progress.reduce((one, other) => (other.latest.size > one.latest.size ? other : one));
    const waiting = sum(situation.progress.map((progress) => progress.waiting));
    const merged: StageProgress = { ...furthest, stage: this.all, running, waiting };
    const { roomIfSmaller, couldAllGrow, claim, untunedMb } = this.pacer.pace({ ...situation, progress: [merged] });
    const atOnce = Math.max(roomIfSmaller.atOnce, roomIfSmaller.now > 0 ? running.length + roomIfSmaller.now : 0);
    // Any container may have shrunk for an earlier stage, so all tasks are paced as smaller ones.
    const shared = { atOnce, now: roomIfSmaller.now };
    return { room: shared, roomIfSmaller: shared, couldAllGrow, claim: waiting > 0 ? claim : NO_CLAIM, untunedMb };
  }

  /** Once the containers that are busy can serve every stage that is still to come. */
  idleReleaseMs(situation: Situation): number {
    const { job, progress, releasedContainers } = situation;
    if (releasedContainers > 0 && !this.toldReleased) {
      this.toldReleased = true;
      const message = `Containers that no remaining task needs are released after ${IDLE_RELEASE_MS / 1000} s without work.`;
      this.explain({ rule: 'idle-release', message });
    }
    const unstarted = progress.map(({ stage, latest }) => (stage.awaitsCount ? Infinity : stage.count - latest.size));
    const busy = runningIn(situation).length;
    return job.sharedContainers?.mayReleaseIdle && busy > 0 && maximum(unstarted) <= busy ? IDLE_RELEASE_MS : 0;
  }
}
