import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import {
  type sendUnaryData,
  Server,
  ServerCredentials,
  type ServerDuplexStream,
  type ServiceError,
} from '@grpc/grpc-js';
import { findNatsServer } from '../deploy/sandbox/downloads.js';
import { type JobReport, Policy, HookServiceService, type TaskReport } from '../shared/generated/mronline/v1/hook.js';
import { type ListTaskFilesResponse, TaskFileServiceService } from '../shared/generated/mronline/v1/delivery.js';
import {
  type StreamSamplesRequest,
  type StreamSamplesResponse,
  TelemetryServiceService,
} from '../shared/generated/mronline/v1/telemetry.js';

/** The master's three services on a real socket, recording what arrives. It can stop and return on the same port. */
export class StandInMaster {
  port = 0;
  /** While set, calls arrive and nothing is answered. */
  frozen = false;
  refusal: Partial<ServiceError> | undefined;
  plan = Policy.create();
  list: Omit<ListTaskFilesResponse, 'broadcastKey'> = { files: [], runningJobIds: [] };
  broadcastKey = Buffer.alloc(32);
  lists = 0;
  readonly ticks: StreamSamplesRequest[] = [];
  readonly heartbeats: JobReport[] = [];
  readonly reports: TaskReport[] = [];
  private server: Server | undefined;

  get address() {
    return `127.0.0.1:${this.port}`;
  }

  async start() {
    const server = new Server({ 'grpc.max_receive_message_length': -1 });
    const recording =
      <Request>(record: (request: Request) => unknown, reply: () => unknown) =>
      ({ request }: { request: Request }, done: sendUnaryData<unknown>) => {
        record(request);
        if (!this.frozen) done(this.refusal ?? null, reply());
      };
    server.addService(TelemetryServiceService, {
      streamSamples: (stream: ServerDuplexStream<StreamSamplesRequest, StreamSamplesResponse>) =>
        stream.on('data', (tick: StreamSamplesRequest) => {
          this.ticks.push(tick);
          if (!this.frozen) stream.write({ sequence: tick.sequence });
        }),
    });
    server.addService(TaskFileServiceService, {
      listTaskFiles: recording(
        () => this.lists++,
        () => ({ ...this.list, broadcastKey: this.broadcastKey }),
      ),
    });
    server.addService(HookServiceService, {
      heartbeat: recording(
        (request: JobReport) => this.heartbeats.push(request),
        () => this.plan,
      ),
      reportTask: recording(
        (request: TaskReport) => this.reports.push(request),
        () => ({ restMs: 0 }),
      ),
    });
    this.port = await promisify(server.bindAsync.bind(server))(this.address, ServerCredentials.createInsecure());
    this.server = server;
    return this;
  }

  stop() {
    this.server?.forceShutdown();
  }
}

/** A real nats-server. It can stop and return on the same port. */
export class NatsServer {
  private port = -1;
  private end: (() => Promise<unknown>) | undefined;

  get url() {
    return `nats://127.0.0.1:${this.port}`;
  }

  async start(...flags: string[]) {
    const server = spawn(await findNatsServer({}), [...flags, '--addr', '127.0.0.1', '--port', String(this.port)]);
    const exited = once(server, 'exit');
    this.end = () => {
      server.kill('SIGKILL');
      return exited;
    };
    for await (const line of createInterface(server.stderr)) {
      const port = /client connections on \S+:(\d+)/.exec(line)?.[1];
      if (port === undefined) continue;
      this.port = Number(port);
      return this;
    }
    throw new Error('nats-server ended before it listened');
  }

  async stop() {
    await this.end?.();
  }
}
