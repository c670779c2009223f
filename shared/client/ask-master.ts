import { type ErrorCode, MronlineError, messageOf } from '../errors.js';
import { apiUrl, callHttp } from './http-call.js';
import { speaksTls } from './speaks-tls.js';

const DEADLINE_MS = 30_000;
const CODE_OF: Record<number, ErrorCode> = {
  400: 'bad-input',
  401: 'bad-input',
  403: 'bad-input',
  404: 'not-found',
  503: 'unavailable',
};

export interface ApiCall {
  method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  deadlineMs?: number;
  /** Whether a reply counts as the answer in spite of its status. */
  isAnswer?: (reply: object) => boolean;
}

function whyUnreachable(url: URL, cause: unknown): string {
  const { code = '' } = cause as NodeJS.ErrnoException;
  if (/SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|CERT_SIGNATURE/.test(code)) {
    return `${url.origin} is not trusted: set MRONLINE_CA to the file of the master's authority`;
  }
  if (url.protocol === 'https:' && /^$|CERT|TLS/.test(code)) return `${url.origin} is not trusted: ${messageOf(cause)}`;
  if (code === 'EPROTO') return `${url.origin} does not speak TLS: use http://`;
  return `no master answers at ${url.origin}; give --url, or for the sandbox run: eval "$(mronline sandbox env)"`;
}

/** For a call that had its connection. `waitedMs` is given if it was the caller who gave up. */
async function whyUnanswered(url: URL, method: string, waitedMs: number | undefined, cause: unknown): Promise<string> {
  const doubt = method === 'GET' ? '' : '; it may have made the change all the same';
  if (waitedMs) return `the master at ${url.origin} did not answer within ${waitedMs / 1000} s${doubt}`;
  if ((cause as NodeJS.ErrnoException).code?.startsWith('HPE_'))
    return `${url.origin} is not an mronline master: it did not answer in HTTP`;
  // A server that wants TLS hangs up on plain HTTP, just as one does that dies.
  if (url.protocol === 'http:' && (await speaksTls(url))) return `the master at ${url.origin} needs https://`;
  return `the master at ${url.origin} closed the connection before it had answered, and may have stopped${doubt}`;
}

/** Calls `/api/v1/<path>`. The master's refusal becomes our error, with its own words. */
export async function askMaster<Answer>(
  masterUrl: string,
  path: string,
  { method = 'GET', query = {}, body, isAnswer, deadlineMs = DEADLINE_MS }: ApiCall = {},
): Promise<Answer> {
  const url = apiUrl(masterUrl, path);
  for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
  const signal = AbortSignal.timeout(deadlineMs);
  let connected = false;
  const onConnect = () => (connected = true);
  const { status, text } = await callHttp(url, { method, body, signal, onConnect }).catch(async (cause: unknown) => {
    if (cause instanceof MronlineError) throw cause;
    const waitedMs = signal.aborted ? deadlineMs : undefined;
    const reason = connected ? await whyUnanswered(url, method, waitedMs, cause) : whyUnreachable(url, cause);
    throw new MronlineError('unavailable', reason, { cause });
  });
  let answer: (Answer & { error?: string }) | null;
  try {
    answer = JSON.parse(text) as typeof answer;
  } catch (cause) {
    const reason =
      status >= 500
        ? `answered ${status}, as a proxy does whose master is down or slow`
        : 'is not an mronline master: it did not answer in JSON';
    throw new MronlineError('unavailable', `${url.origin} ${reason}`, { cause });
  }
  if ((status >= 200 && status < 300) || (answer instanceof Object && isAnswer?.(answer))) return answer as Answer;
  // The master's own trouble, such as a full disk, is no fault of the request.
  if (status === 500 && answer?.error)
    throw new MronlineError('unavailable', `the master at ${url.origin} failed: ${answer.error}`);
  throw new MronlineError(CODE_OF[status] ?? 'failed', answer?.error ?? `${url.origin} answered ${status}`);
}
