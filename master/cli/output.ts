import { printable, printableJson, printableLines } from '../../shared/text.js';

/** A command's result, on standard output: as JSON under --json, else as `describe` words it. */
export function printResult<Result>(result: Result, json: boolean | undefined, describe: (result: Result) => string) {
  process.stdout.write(`${json ? printableJson(JSON.stringify(result, null, 2)) : printableLines(describe(result))}\n`);
}

/** Settings for another program, which must get them exactly. Only a terminal is spared their control characters. */
export function printSettings(text: string): void {
  process.stdout.write(process.stdout.isTTY ? printableLines(text) : text);
}

const CLEAR_SCREEN = '\u001b[H\u001b[2J';

/** Replaces what the terminal shows by as much of the text as fits. */
export function printScreen(text: string): void {
  const lines = printableLines(text).split('\n');
  process.stdout.write(`${CLEAR_SCREEN}${lines.slice(0, process.stdout.rows - 1).join('\n')}\n`);
}

/** Progress and warnings, on standard error. */
export function printNote(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** A note that says whose it is: an error, or one amid a job's own output. */
export function printOurNote(text: string): void {
  printNote(`mronline: ${text}`);
}

const PROGRESS_INTERVAL_MS = 3000;

export function createProgress(): (text: string) => void {
  let printedMs = performance.now();
  return (text) => {
    if (performance.now() - printedMs < PROGRESS_INTERVAL_MS) return;
    printedMs = performance.now();
    printNote(text);
  };
}
