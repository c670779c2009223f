import { type CallOptions, Metadata, type ServiceError, status } from '@grpc/grpc-js';
import { formatAddress, parseAddress, requireLoopback } from '../address.js';
import { readTlsIdentity, type TlsIdentity } from '../credentials.js';
import { badInput, type ErrorCode, MronlineError } from '../errors.js';
import { type ConfigurableParameter, ParameterServiceClient } from '../generated/mronline/v1/parameters.js';
import { masterChannel } from '../master-channel.js';
import { masterUserOf, tokenOf } from './environment.js';

/** By parameter name; Hadoop's old names are accepted. */
export type ParameterValues = Readonly<Record<string, string | number | boolean>>;

/**
 * Table 1 of the paper. A setter resolves to the number of tasks reached, once the master has stored the change.
 * A refusal applies nothing, and rejects with an `MronlineError` that gives the reason.
 */
export interface ParameterClient {
  getConfigurableJobParameters(jobId: string): Promise<ConfigurableParameter[]>;
  getConfigurableTaskParameters(jobId: string, taskId: string): Promise<ConfigurableParameter[]>;
  /** For the tasks that have not started. */
  setJobParameters(jobId: string, values: ParameterValues): Promise<number>;
  setTaskParameters(jobId: string, taskId: string, values: ParameterValues): Promise<number>;
  /** Running tasks too, where they can take it. Replaces what was set for single tasks. */
  setAllTaskParameters(jobId: string, values: ParameterValues): Promise<number>;
  close(): void;
}

export interface ParameterClientOptions {
  /** The master's gRPC address, as HOST:PORT. */
  master: string;
  timeoutMs?: number;
  /**
   * Where MRONLINE_CA, MRONLINE_CERT, MRONLINE_KEY, MRONLINE_MASTER_USER and MRONLINE_TOKEN or MRONLINE_TOKEN_FILE are read.
   * The process's own by default.
   */
  environment?: Readonly<Record<string, string | undefined>>;
}

type Method<Request, Response> = (
  request: Request,
  metadata: Metadata,
  options: CallOptions,
  done: (error: ServiceError | null, response: Response) => void,
) => unknown;

const TLS_VARIABLES = 'MRONLINE_CA, MRONLINE_CERT and MRONLINE_KEY';
const CODE_OF: Partial<Record<status, ErrorCode>> = {
  [status.INVALID_ARGUMENT]: 'bad-input',
  [status.UNAUTHENTICATED]: 'bad-input',
  [status.PERMISSION_DENIED]: 'bad-input',
  [status.NOT_FOUND]: 'not-found',
  [status.FAILED_PRECONDITION]: 'failed',
};

function errorOf(cause: ServiceError, master: string): MronlineError {
  const code = CODE_OF[cause.code];
  if (code) return new MronlineError(code, cause.details, { cause });
  if (cause.code === status.DEADLINE_EXCEEDED) {
    const message = `the master at ${master} did not answer in time; a change may have been made all the same`;
    return new MronlineError('unavailable', message, { cause });
  }
  return new MronlineError('unavailable', `the call to the master at ${master} failed: ${cause.details}`, { cause });
}

function asTexts(values: ParameterValues): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value)]));
}

function identityOf(environment: NodeJS.ProcessEnv): TlsIdentity | undefined {
  const { MRONLINE_CA: ca, MRONLINE_CERT: cert, MRONLINE_KEY: key } = environment;
  if (ca && cert && key) return readTlsIdentity({ ca, cert, key }, 'client', Date.now());
  if (!cert && !key) return undefined;
  throw badInput(`the parameter API needs ${TLS_VARIABLES} together`);
}

export function createParameterClient(options: ParameterClientOptions): ParameterClient {
  const { timeoutMs = 30_000, environment = process.env } = options;
  const master = parseAddress("the master's address", options.master);
  const address = formatAddress(master);
  const identity = identityOf(environment);
  if (!identity) requireLoopback("the master's address", master, TLS_VARIABLES);
  const channel = masterChannel(address, identity, masterUserOf(environment));
  const stub = new ParameterServiceClient(address, channel.credentials, channel.options);
  const metadata = new Metadata();
  const token = tokenOf(environment);
  if (token) metadata.set('authorization', `Bearer ${token}`);

  function call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      method(request, metadata.clone(), { deadline: Date.now() + timeoutMs }, (error, response) => {
        if (error) reject(errorOf(error, address));
        else resolve(response);
      });
    });
  }

  type Listed = { parameters: ConfigurableParameter[] };
  const list = async <Request>(method: Method<Request, Listed>, request: Request) =>
    (await call(method, request)).parameters;
  const set = async <Request>(method: Method<Request, { tasks: number }>, request: Request) =>
    (await call(method, request)).tasks;

  return {
    getConfigurableJobParameters: (jobId) => list((...all) => stub.getConfigurableJobParameters(...all), { jobId }),
    getConfigurableTaskParameters: (jobId, taskId) =>
      list((...all) => stub.getConfigurableTaskParameters(...all), { jobId, taskId }),
    setJobParameters: (jobId, values) =>
      set((...all) => stub.setJobParameters(...all), { jobId, values: asTexts(values) }),
    setTaskParameters: (jobId, taskId, values) =>
      set((...all) => stub.setTaskParameters(...all), { jobId, taskId, values: asTexts(values) }),
    setAllTaskParameters: (jobId, values) =>
      set((...all) => stub.setAllTaskParameters(...all), { jobId, values: asTexts(values) }),
    close: () => stub.close(),
  };
}
