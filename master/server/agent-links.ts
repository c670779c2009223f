import { type Broadcasts, subjectOf } from '../../shared/broadcast.js';
import { Delivery, type TaskFile } from '../../shared/generated/mronline/v1/delivery.js';
import { Sealer } from '../../shared/seal.js';

/** The way to one agent, for as long as its stream lasts. */
export class AgentLink {
  /** Its key is this stream's alone, so no other agent can read what is published for this one. */
  readonly sealer = new Sealer();
  readonly subject: string;
  hearsNats = false;

  constructor(
    readonly node: string,
    readonly sendOverStream: (delivery: Delivery) => void,
  ) {
    this.subject = subjectOf(node);
  }
}

/** Carries policies and per-task files to the agents: over NATS, and over an agent's stream while NATS is away. */
export class AgentLinks {
  /** A stream whose agent has vanished can outlive the next one's start. The newest is last. */
  private readonly byNode = new Map<string, AgentLink[]>();

  constructor(
    private readonly nats: Pick<Broadcasts, 'publish' | 'connected'>,
    private readonly filesOn: (node: string) => TaskFile[],
  ) {}

  readonly deliver = (node: string, delivery: Delivery): void => {
    const link = this.byNode.get(node)?.at(-1);
    if (link?.hearsNats && this.nats.connected())
      this.nats.publish(link.subject, link.sealer.seal(Delivery.encode(delivery).finish()));
    else link?.sendOverStream(delivery);
  };

  add(link: AgentLink): void {
    this.byNode.set(link.node, [...(this.byNode.get(link.node) ?? []), link]);
    this.sendFilesAgain(link.node);
  }

  remove(link: AgentLink): void {
    const others = this.byNode.get(link.node)?.filter((other) => other !== link) ?? [];
    if (others.length > 0) this.byNode.set(link.node, others);
    else this.byNode.delete(link.node);
  }

  /** What was published just before NATS went away may be lost. A lost policy is made up for by the next. */
  sendFilesAgain(...nodes: string[]): void {
    for (const node of nodes.length > 0 ? nodes : this.byNode.keys()) {
      for (const value of this.filesOn(node)) this.deliver(node, { content: { $case: 'file', value } });
    }
  }
}
