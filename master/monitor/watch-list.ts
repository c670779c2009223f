import type { NodeTable } from './node-table.js';

export const DEFAULT_SMALL_CLUSTER_NODES = 50;
/** On a larger cluster. No screen shows more, and each costs five times what another node does. */
export const MOST_WATCHED_NODES = 50;
/** A page that is open asks again well within this time. */
const WATCH_MS = 15_000;

/** The nodes whose agents send each second's samples: all those of a small cluster, and those that someone looks at. */
export class WatchList {
  private readonly untilMs = new Map<string, number>();

  constructor(
    private readonly nodes: Pick<NodeTable, 'size'>,
    private readonly smallClusterNodes = DEFAULT_SMALL_CLUSTER_NODES,
  ) {}

  get hasAll(): boolean {
    return this.smallClusterNodes > 0 && this.nodes.size <= this.smallClusterNodes;
  }

  has(node: string, nowMs: number): boolean {
    return this.hasAll || (this.untilMs.get(node) ?? 0) > nowMs;
  }

  /** The first of `nodes` matter most. Where the list is full, they take the places of those longest unasked for. */
  watch(nodes: Iterable<string>, nowMs: number): void {
    for (const node of [...new Set(nodes)].slice(0, MOST_WATCHED_NODES).reverse()) {
      this.untilMs.delete(node);
      this.untilMs.set(node, nowMs + WATCH_MS);
    }
    for (const node of [...this.untilMs.keys()].slice(0, -MOST_WATCHED_NODES)) this.untilMs.delete(node);
  }
}
