// A streaming mapper that takes memory between its first line and the rest, so that its death leaves a short output.
const { appendFileSync, readFileSync, writeSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

const [firstLate, earlyMb, lateMb, delayMs, mbPerSecond] = process.argv.slice(2, 7).map(Number);
const ledger = process.argv[7];
const late = Number(process.env.mapreduce_task_partition) >= firstLate;
const held = [];

async function map() {
  if (ledger) appendFileSync(ledger, `${process.env.mapreduce_task_attempt_id}\n`);
  const [first, ...rest] = readFileSync(0, 'utf8').split(/(?<=\n)/);
  writeSync(1, first);
  if (late) await sleep(delayMs);
  for (let takenMb = 0; takenMb < (late ? lateMb : earlyMb); takenMb += 10) {
    held.push(Buffer.alloc(10 * 2 ** 20, 1));
    if (late) await sleep(10_000 / mbPerSecond);
  }
  await sleep(late ? 4000 : 1000);
  writeSync(1, rest.join(''));
}

void map();
