import { StreamSamplesRequest } from '../../../shared/generated/mronline/v1/telemetry.js';
import type { RecurringDetail } from '../../domain/recurring-views.js';
import { createHttpServer } from '../../server/http-server.js';
import { OWN_CALLERS } from '../../server/security.fixture.js';
import { testCore } from '../core.fixture.js';
import { SimulatedJob } from '../simulated-job.fixture.js';

export type Spec = NonNullable<ConstructorParameters<typeof SimulatedJob>[1]>;

/** One master on which simulated jobs run one after another. */
export function recurringJobs() {
  const master = testCore();
  const { core, clock } = master;
  const http = createHttpServer(core, OWN_CALLERS);
  let count = 0;
  let sequence = 0;

  function submit(spec: Spec = {}) {
    const id = `job_1800000000000_${String(++count).padStart(4, '0')}`;
    const container = { containerId: `${id.replace('job', 'container')}_01_000001`, rssMb: [400] };
    const job = new SimulatedJob(core, { id, maps: 4, ...spec }, clock);
    const step = job.step.bind(job);
    // The ApplicationMaster has a node of its own.
    job.step = () => {
      const tick = StreamSamplesRequest.create({
        node: 'node-2:8041',
        sequence: ++sequence,
        nextSummaryMs: 1000,
        timeMs: clock.nowMs,
        containers: [container],
      });
      core.nodes.add(tick, clock.nowMs);
      step();
    };
    return job;
  }

  function run(spec: Spec = {}) {
    const job = submit(spec);
    const detail = job.run();
    const said = (rule: string) => detail.decisions.find((decision) => decision.rule === rule)?.message;
    return { ...detail, said, firstMap: job.launched[0]!.settings, launched: job.launched };
  }

  const call = (method: 'GET' | 'POST' | 'DELETE', path: string, payload?: object) =>
    http.inject({ method, url: `/api/v1/${path}`, payload });
  const show = async (id?: string) => (await call('GET', `recurring/${id}`)).json<RecurringDetail>();
  return { ...master, submit, run, call, show };
}
