import { expect, test } from 'vitest';
import { Delivery, TaskFile } from '../../shared/generated/mronline/v1/delivery.js';
import { Opener } from '../../shared/seal.js';
import { AgentLink, AgentLinks } from './agent-links.js';

const ENDED: Delivery = { content: { $case: 'endedJobId', value: 'job' } };
const FILE = TaskFile.create({ name: 'attempt' });

function setUp() {
  const nats = { up: true, published: [] as [string, Uint8Array][] };
  const links = new AgentLinks(
    { connected: () => nats.up, publish: (subject, sealed) => void nats.published.push([subject, sealed]) },
    (node) => (node === 'busy' ? [FILE] : []),
  );
  function connect(node: string) {
    const streamed: Delivery[] = [];
    const link = new AgentLink(node, (delivery) => void streamed.push(delivery));
    links.add(link);
    return { link, streamed };
  }
  return { nats, links, connect };
}

test('a delivery goes over NATS while both ends have it, sealed for its node, and else over the stream', () => {
  const { nats, links, connect } = setUp();
  const [one, two] = [connect('one'), connect('two')];
  links.deliver('one', ENDED);
  one.link.hearsNats = true;
  links.deliver('one', ENDED);
  nats.up = false;
  links.deliver('one', ENDED);
  expect([one.streamed, two.streamed]).toEqual([[ENDED, ENDED], []]);
  expect(nats.published.map(([subject]) => subject)).toEqual([one.link.subject]);
  const openedBy = ({ sealer }: AgentLink) => new Opener(sealer.key).open(nats.published[0]![1]);
  expect([Delivery.decode(openedBy(one.link)!), openedBy(two.link)]).toEqual([ENDED, undefined]);
});

test("a node's newest stream gets its files again, and outlives the end of an older one", () => {
  const { links, connect } = setUp();
  const [old, fresh] = [connect('busy'), connect('busy')];
  links.remove(old.link);
  links.deliver('busy', ENDED);
  expect(fresh.streamed).toEqual([{ content: { $case: 'file', value: FILE } }, ENDED]);
  expect(old.streamed).toHaveLength(1);
});
