import { setFlagsFromString } from 'node:v8';

// The agent idles between short bursts, so a roomy heap and the optimising compiler cost it memory
// and speed up only the rare huge report. The baseline compiler does save it CPU time.
// Set here, the flags hold however the bundle is started.
setFlagsFromString(
  '--semi-space-growth-factor=1 --optimize-for-size --no-parallel-scavenge --no-opt --always-sparkplug',
);
