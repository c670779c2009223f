/** The version in package.json, which the agent's bundle cannot read on a node. A test compares the two. */
export const RELEASE = '0.2.0';
