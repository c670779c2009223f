import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { askMaster } from '../../shared/client/ask-master.js';
import { formatTable, printable } from '../../shared/text.js';
import { formatBytes, formatPercent } from '../../shared/units.js';
import type { NodeView } from '../domain/views.js';
import { type ApiFlags, masterUrlOption } from './flags.js';
import { printResult, printScreen } from './output.js';

const REFRESH_MS = 1000;

const rate = (bytesPerSecond?: number) => (bytesPerSecond === undefined ? '-' : `${formatBytes(bytesPerSecond)}/s`);

function describe({ nodes }: { nodes: NodeView[] }): string {
  if (nodes.length === 0) return 'No agent has reported. Start one beside each NodeManager with: mronline agent';
  const nodeTable = formatTable(nodes, [
    { title: 'NODE', cell: ({ node, quiet }) => (quiet ? `${node} (quiet)` : node) },
    { title: 'CORES', align: 'right', cell: (node) => node.cores },
    { title: 'CPU', align: 'right', cell: (node) => formatPercent(node.cpuBusyShare) },
    {
      title: 'MEMORY MB',
      align: 'right',
      cell: (node) => `${node.memoryTotalMb - node.memoryAvailableMb}/${node.memoryTotalMb}`,
    },
    {
      title: 'DISK',
      align: 'right',
      cell: (node) => rate(node.diskReadBytesPerSecond + node.diskWrittenBytesPerSecond),
    },
    {
      title: 'NETWORK',
      align: 'right',
      cell: (node) => rate(node.networkReceivedBytesPerSecond + node.networkSentBytesPerSecond),
    },
    { title: 'CONTAINERS', align: 'right', cell: (node) => node.containers.length },
  ]);
  const problems = nodes.flatMap(({ node, agentProblems }) =>
    agentProblems.map((problem) => printable(`${node}: ${problem}`)),
  );
  const containers = nodes
    .flatMap(({ node, quiet, containers }) => (quiet ? [] : containers.map((container) => ({ node, ...container }))))
    .sort((a, b) => b.cpuCores - a.cpuCores);
  const containerTable = formatTable(containers, [
    { title: 'ATTEMPT OR CONTAINER', cell: ({ attemptId, id }) => attemptId || id },
    { title: 'NODE', cell: ({ node }) => node },
    { title: 'CORES', align: 'right', cell: ({ cpuCores }) => cpuCores.toFixed(2) },
    { title: 'RESIDENT MB', align: 'right', cell: ({ rssMb }) => rssMb },
    { title: 'SIZE MB', align: 'right', cell: ({ containerMb }) => containerMb ?? '-' },
    { title: 'READ', align: 'right', cell: ({ readBytesPerSecond }) => rate(readBytesPerSecond) },
    { title: 'WRITTEN', align: 'right', cell: ({ writtenBytesPerSecond }) => rate(writtenBytesPerSecond) },
  ]);
  return [nodeTable, ...problems, '', containers.length > 0 ? containerTable : 'No containers are running.'].join('\n');
}

export function register(program: Command): void {
  program
    .command('top')
    .description('watch nodes and containers as they run')
    .option('--once', 'print once, as when the output is not a terminal')
    .option('--json', 'print JSON, once')
    .addOption(masterUrlOption())
    .action(async ({ url, once, json }: ApiFlags & { once?: boolean }) => {
      const read = () => askMaster<{ nodes: NodeView[] }>(url, 'nodes');
      if (once || json || !process.stdout.isTTY) {
        printResult(await read(), json, describe);
        return;
      }
      for (;;) {
        printScreen(describe(await read()));
        await sleep(REFRESH_MS);
      }
    });
}
