// Stands for a task's JVM: it starts hold.sh as the hook does, and takes 10 MB every 10 ms, itself or in a child.
const { spawn } = require('node:child_process');

const [takenMb, taker, ...script] = process.argv.slice(2);
const held = [];

function take() {
  held.push(Buffer.alloc(10 * 2 ** 20, 1));
  if (10 * held.length < Number(takenMb)) setTimeout(take, 10);
  else console.log('done');
}

function begin() {
  if (taker === 'itself') take();
  else spawn(process.execPath, [__filename, takenMb, 'itself'], { stdio: 'inherit' });
}

if (script.length > 0) spawn('/bin/bash', script, { stdio: ['pipe', 'pipe', 'inherit'] }).stdout.once('data', begin);
else begin();
setInterval(() => {}, 1000);
