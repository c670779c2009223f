import { followsFromSettings } from '../../../shared/failure.js';
import { gbSeconds } from '../../../shared/units.js';
import type { Attempt } from '../../domain/situation.js';
import { workMs } from '../../tuner/cost.js';
import { bufferBytesOf } from '../../tuner/needs.js';

/** Sums over a run's attempts that depend on its tasks alone, and not on its queue or its ApplicationMaster's size. */
export class RunTotals {
  /** As on a quiet node. */
  workMs = 0;
  workGbSeconds = 0;
  /** Those that our settings explain. */
  deaths = 0;
  private mapInputBytes = 0;
  private mapOutputBytes = 0;

  add(attempt: Attempt): void {
    this.deaths += Number(attempt.state === 'forgiven' && followsFromSettings(attempt.cause));
    if (attempt.state !== 'succeeded') return;
    this.workMs += workMs(attempt);
    this.workGbSeconds += gbSeconds(attempt.meanContainerMb, workMs(attempt));
    if (attempt.type !== 'map') return;
    this.mapInputBytes += attempt.inputBytes;
    this.mapOutputBytes += bufferBytesOf(attempt);
  }

  /** What the maps emit for each byte they read. No setting of ours changes it. */
  get outputShare(): number | undefined {
    return this.mapInputBytes > 0 ? this.mapOutputBytes / this.mapInputBytes : undefined;
  }
}
