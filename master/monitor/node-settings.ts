import { isDeepStrictEqual } from 'node:util';
import { REQUESTS_AT_ONCE } from '../../shared/client/hadoop-web-client.js';
import type { NodeSite } from './cluster-traits.js';
import type { NodeManager } from './resource-manager.js';

/** A restart with other settings shows nowhere, so nodes are also read again in turn. */
const READ_AGAIN_EACH_TIME = 64;

/** How each NodeManager is set up, as nodes of one cluster can differ in release and in what they enforce. */
export class NodeSettings {
  /** One for each kind of node. */
  sites: NodeSite[] = [];
  /** By node, the longest unread first. */
  private readonly known = new Map<string, NodeSite>();

  constructor(private readonly readProperties: (node: NodeManager) => Promise<Record<string, string>>) {}

  async refresh(running: readonly NodeManager[]): Promise<void> {
    const byId = new Map(running.map((node) => [node.id, node]));
    for (const id of this.known.keys()) if (!byId.has(id)) this.known.delete(id);
    const inTurn = new Set([...this.known.keys()].slice(0, READ_AGAIN_EACH_TIME));
    const due = running.filter(({ id, version }) => this.known.get(id)?.hadoopVersion !== version || inTurn.has(id));
    // A release counts at once, however long its node takes to answer.
    for (const node of due) this.note(node, this.known.get(node.id)?.properties);

    const readNext = async () => {
      for (let node = due.pop(); node; node = due.pop()) {
        this.note(node, await this.readProperties(node).catch(() => this.known.get(node.id)?.properties));
      }
    };
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, readNext));
    const inUse = new Set(this.known.values());
    this.sites = this.sites.filter((site) => inUse.has(site));
  }

  private note({ id, version }: NodeManager, properties: NodeSite['properties']): void {
    const site = { hadoopVersion: version, properties };
    const alike = this.sites.find((other) => isDeepStrictEqual(other, site));
    if (!alike) this.sites.push(site);
    this.known.delete(id);
    this.known.set(id, alike ?? site);
  }
}
