import { join } from 'node:path';
import type { Command } from 'commander';
import { USAGE as AGENT_USAGE } from '../agent/flags.js';
import { createProgram } from '../master/cli/program.js';
import type { Parameter } from '../shared/catalogue.js';
import { PACKAGE_DIRECTORY } from '../shared/package-files.js';
import { CATALOGUE } from '../shared/parameters.js';
import { formatValue } from '../shared/settings.js';
import { TEZ_PARAMETERS } from '../shared/tez/parameters.js';

export const REFERENCE_FILE = join(PACKAGE_DIRECTORY, 'docs', 'commands.md');

const INTRODUCTION = `# Commands and parameters

This page is written from the code by \`npm run generate:docs\`, so do not edit it. It lists every command's flags, and
then [the parameters that mronline tunes](#parameters). [The reference](reference.md) covers the other interfaces.`;

const PARAMETERS = `## Parameters

These are the names that \`--pin\`, \`mronline params\` and \`mronline knowledge\` accept. Hadoop's old names, such as
\`io.sort.mb\`, work too. A name that starts with \`mronline.\` stands for a JVM flag. "Risky" means that a valid value can
kill a task, as a small container does where YARN enforces memory limits. "Live in" names the tasks in which the value
can be set while they run. \`mronline.map.huge-pages\` and \`mronline.reduce.huge-pages\` are accepted too, and have no
effect.`;

const TEZ = `### Parameters of Hive on Tez

These reach the vertices of a DAG and never a MapReduce task, just as those above never reach a vertex. A vertex takes
only those of the buffers that its edges have, and none can be set in a running task.`;

function help(command: Command): string {
  // The agent reads its own flags.
  const text =
    command.name() === 'agent'
      ? AGENT_USAGE
      : command.helpOption(false).configureHelp({ helpWidth: 120 }).helpInformation();
  return `\`\`\`text\n${text.trim()}\n\`\`\``;
}

function section(command: Command): string[] {
  return [`## ${command.name()}`, ...(command.commands.length > 0 ? command.commands : [command]).map(help)];
}

/** Padded as the formatter would pad it. */
function table(titles: string[], rows: string[][]): string {
  const widths = titles.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  return [titles, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

function parameterRow(parameter: Parameter): string[] {
  const { name, summary, hadoopDefault, choices, range, canKill, liveIn } = parameter;
  const values = choices?.join(', ') ?? range.join(' to ');
  return [
    `\`${name}\``,
    summary,
    formatValue(parameter, hadoopDefault),
    values,
    canKill ? 'yes' : '',
    liveIn.join(', '),
  ];
}

/** The manual's page of flags and parameters. */
export async function referencePage(): Promise<string> {
  const program = await createProgram();
  const titles = ['Name', 'Meaning', 'Default', 'Values', 'Risky', 'Live in'];
  const parameters = [
    PARAMETERS,
    table(titles, CATALOGUE.map(parameterRow)),
    TEZ,
    table(
      titles.slice(0, -1),
      TEZ_PARAMETERS.map((parameter) => parameterRow(parameter).slice(0, -1)),
    ),
  ];
  return `${[INTRODUCTION, help(program), ...program.commands.flatMap(section), ...parameters].join('\n\n')}\n`;
}
