import { createRandom, normal } from '../../../../shared/random.js';
import { prepareDataset } from './dataset.js';
import type { Cell, Table } from './table.js';

export function tableOf(columns: string[], rows: Cell[][]): Table {
  return {
    source: 'runs.csv',
    columns,
    rows: rows.map((cells, row) => ({ label: `line ${row + 2}`, cells })),
    notes: [],
  };
}

/** Made-up sort runs, with 3% noise: too few and too many reducers both cost time, and `idle` does nothing. */
export function simulatedRuns(count: number, seed: number): Table {
  const random = createRandom(seed);
  const rows = Array.from({ length: count }, () => {
    const inputGb = 10 + Math.floor(random() * 70);
    const reducers = 2 + Math.floor(random() * 14);
    const disk = ['HDD', 'SSD', 'NFS'][Math.floor(random() * 3)]!;
    const compress = random() < 0.5;
    const diskFactor = { HDD: 1.5, SSD: 1, NFS: compress ? 1.4 : 2.5 }[disk]!;
    const time = (40 + (diskFactor * 20 * inputGb) / reducers + 12 * reducers) * Math.exp(0.03 * normal(random));
    return [inputGb, reducers, disk, compress, Math.floor(random() * 100), Number(time.toFixed(2))];
  });
  return tableOf(['input_gb', 'reducers', 'disk', 'compress', 'idle', 'time_s'], rows);
}

export const datasetOf = (table: Table, group?: string[]) => prepareDataset(table, { target: 'time_s', group }).dataset;

export const csvOf = ({ columns, rows }: Table) =>
  [columns, ...rows.map(({ cells }) => cells)].map((cells) => `${cells.join()}\n`).join('');
