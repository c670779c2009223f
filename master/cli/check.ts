import { existsSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import { siteFilesIn } from '../../shared/command/hadoop-site.js';
import { badInput } from '../../shared/errors.js';
import { readConfigurationFiles } from '../../shared/hadoop-xml/index.js';
import { counted, printable } from '../../shared/text.js';
import { type CheckResult, checkConfiguration } from '../offline/check/index.js';
import { printResult } from './output.js';

function filesAt(path: string): string[] {
  if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
  const files = siteFilesIn(path);
  if (files.length === 0) throw badInput(`${path} holds no core-site.xml, mapred-site.xml or yarn-site.xml`);
  return files;
}

function describe({ settings, findings }: CheckResult): string {
  const countOf = (severity: string) => findings.filter((found) => found.severity === severity).length;
  const lines = findings.map(({ where, severity, message, rule }) =>
    printable(`${where ? `${where}: ` : ''}${severity}: ${message} [${rule}]`),
  );
  const totals = [
    counted(countOf('error'), 'error'),
    counted(countOf('warning'), 'warning'),
    counted(countOf('info'), 'note'),
  ];
  const checked = `Checked ${counted(Object.keys(settings).length, 'setting')}`;
  return [...lines, `${checked}: ${findings.length > 0 ? totals.join(', ') : 'nothing to report'}.`].join('\n');
}

export function register(program: Command): void {
  program
    .command('check')
    .description("find mistakes in site files or in a job's configuration")
    .argument('<file...>', 'XML files, of which later ones override earlier ones, or a configuration directory')
    .option('--json', 'print the settings and findings as JSON')
    .action((paths: string[], { json }: { json?: boolean }) => {
      const result = checkConfiguration(readConfigurationFiles(paths.flatMap(filesAt), { environment: process.env }));
      printResult(result, json, describe);
      if (result.findings.some(({ severity }) => severity === 'error')) process.exitCode = 1;
    });
}
