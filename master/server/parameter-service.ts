import type { ParameterServiceServer } from '../../shared/generated/mronline/v1/parameters.js';
import type { Core } from '../loop/core.js';
import { ParameterApi } from '../loop/parameters/parameter-api.js';
import type { ApiCaller } from './access.js';
import { reachableJobId } from './job-routes.js';
import { type Call, type CallSecurity, personOf } from './peers.js';
import { unary } from './unary.js';

export function createParameterService(core: Core, security: CallSecurity): ParameterServiceServer {
  const api = new ParameterApi(core);
  const { log } = core;
  const admit =
    (needed: ApiCaller['role']) =>
    (call: Call, { jobId }: { jobId: string }): ApiCaller => {
      const caller = personOf(call, needed, security);
      reachableJobId(core, caller, jobId);
      return caller;
    };
  const reader = admit('read');
  const writer = admit('change');
  const audited = (caller: ApiCaller, action: string, request: object, tasks: number) => {
    core.audit.record({ by: caller.name, action, detail: JSON.stringify(request) });
    return { tasks };
  };
  return {
    getConfigurableJobParameters: unary(log, reader, ({ jobId }) => ({ parameters: api.listForJob(jobId) })),
    getConfigurableTaskParameters: unary(log, reader, ({ jobId, taskId }) => ({
      parameters: api.listForTask(jobId, taskId),
    })),
    setJobParameters: unary(log, writer, (request, caller) =>
      audited(caller, 'SetJobParameters', request, api.setForJob(request.jobId, request.values)),
    ),
    setTaskParameters: unary(log, writer, (request, caller) =>
      audited(caller, 'SetTaskParameters', request, api.setForTask(request.jobId, request.taskId, request.values)),
    ),
    setAllTaskParameters: unary(log, writer, (request, caller) =>
      audited(caller, 'SetAllTaskParameters', request, api.setForAllTasks(request.jobId, request.values)),
    ),
  };
}
