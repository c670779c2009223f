import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_DIRECTORY } from '../shared/package-files.js';

const CODE_BLOCK = /^ *```(\w*)\n(.*?)^ *```$/gms;

const chapters = readdirSync(join(PACKAGE_DIRECTORY, 'docs')).filter((name) => name.endsWith('.md'));
export const PAGES = ['README.md', 'CHANGELOG.md', ...chapters.map((name) => `docs/${name}`)];

const textOf = (page: string) => readFileSync(join(PACKAGE_DIRECTORY, page), 'utf8');
const proseOf = (page: string) => textOf(page).replace(CODE_BLOCK, '');
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);

export const linksIn = (page: string) => captured(proseOf(page), /\]\(([^)]+)\)/g);

/** As GitHub derives them from headings. */
export const anchorsIn = (page: string) =>
  captured(proseOf(page), /^#+ (.*)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const wordsOf = (line: string) =>
  captured(line, /("[^"]*"|'[^']*'|\S+)/g).map((word) => word.replace(/^["']|["']$/g, ''));

/** The arguments of each `mronline` command in a page's shell examples. */
export function examplesIn(page: string): string[][] {
  return [...textOf(page).matchAll(CODE_BLOCK)]
    .filter(([, language]) => language === 'sh')
    .map(([, , script]) => script!.replaceAll('\\\n', '').replace(/#.*/g, ''))
    .flatMap((script) => captured(script, /(?:^ *|\$\()(?:mronline|node \S+\/main\.js) ([^)\n]*)/gm))
    .map(wordsOf);
}

/** The same for the commands that its sentences name. */
export const mentionsIn = (page: string) => captured(proseOf(page), /`mronline\s([^`]*)`/g).map(wordsOf);
