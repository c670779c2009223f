import { normal, type Random } from '../../../../../shared/random.js';
import { clamp } from '../../../../../shared/statistics.js';
import { chooseSettings, crossValidate, type Example, type Learner, samplingNotes } from './learner.js';

export interface NetworkFit {
  /** Units in each layer, from the inputs to the one output. */
  sizes: number[];
  /** Layer by layer and unit by unit: a weight for each unit of the layer before, then a bias. */
  weights: number[];
}

interface NetworkSettings {
  hidden: number[];
  /** An L1 penalty, which lets the network shut idle parameters out. */
  penalty: number;
}

const CANDIDATES: readonly NetworkSettings[] = [
  { hidden: [8], penalty: 1e-3 },
  { hidden: [16], penalty: 3e-5 },
  { hidden: [16, 8], penalty: 1e-4 },
];
const BATCH_ROWS = 16;
const MOST_EPOCHS = 300;
const MOST_BATCHES = 4000;
const PEAK_RATE = 0.02;
/** Huber's loss: an error beyond this pulls no harder. */
export const ERROR_LIMIT = 0.2;
const MOST_TUNING_ROWS = 8000;

/** A perceptron whose hidden units apply x / sqrt(1 + x^2): the shape of tanh at a fraction of its cost. */
export class Network {
  private readonly outputs: Float64Array[];
  private readonly errors: Float64Array[];

  constructor(
    sizes: readonly number[],
    readonly weights: Float64Array,
  ) {
    this.outputs = sizes.map((size) => new Float64Array(size));
    this.errors = sizes.map((size) => new Float64Array(size));
  }

  forward(inputs: Float64Array): number {
    const { outputs, weights } = this;
    outputs[0] = inputs;
    let next = 0;
    let total = 0;
    for (let layer = 1; layer < outputs.length; layer++) {
      const before = outputs[layer - 1] as Float64Array;
      const units = outputs[layer] as Float64Array;
      for (let unit = 0; unit < units.length; unit++) {
        total = 0;
        for (let i = 0; i < before.length; i++) total += (weights[next++] ?? 0) * (before[i] ?? 0);
        total += weights[next++] ?? 0;
        units[unit] = total / Math.sqrt(1 + total * total);
      }
    }
    return total;
  }

  /** Adds the gradient of this sample's loss, by back-propagation. */
  addGradient({ inputs, target }: Example, gradient: Float64Array): void {
    const { outputs, errors, weights } = this;
    (errors[errors.length - 1] as Float64Array)[0] = clamp(this.forward(inputs) - target, -ERROR_LIMIT, ERROR_LIMIT);
    let end = weights.length;
    for (let layer = outputs.length - 1; layer > 0; layer--) {
      const before = outputs[layer - 1] as Float64Array;
      const unitErrors = errors[layer] as Float64Array;
      const errorsBefore = (errors[layer - 1] as Float64Array).fill(0);
      for (let unit = unitErrors.length - 1; unit >= 0; unit--) {
        const error = unitErrors[unit] ?? 0;
        const start = end - before.length - 1;
        gradient[end - 1] = (gradient[end - 1] ?? 0) + error;
        for (let i = 0; i < before.length; i++)
          gradient[start + i] = (gradient[start + i] ?? 0) + error * (before[i] ?? 0);
        for (let i = 0; layer > 1 && i < before.length; i++) {
          const slack = 1 - (before[i] ?? 0) * (before[i] ?? 0);
          errorsBefore[i] = (errorsBefore[i] ?? 0) + error * (weights[start + i] ?? 0) * slack * Math.sqrt(slack);
        }
        end = start;
      }
    }
  }
}

export function initialWeights(sizes: readonly number[], random: Random): Float64Array {
  const layers = sizes.slice(1).map((units, layer) => {
    const fanIn = (sizes[layer] ?? 0) + 1;
    return Array.from({ length: units * fanIn }, () => normal(random) / Math.sqrt(2 * fanIn));
  });
  return Float64Array.from(layers.flat());
}

/** Adam (Kingma and Ba, 2015) on random batches, at a rate that falls to zero. */
function fitNetwork(samples: readonly Example[], sizes: number[], penalty: number, random: Random): Network {
  const network = new Network(sizes, initialWeights(sizes, random));
  const { weights } = network;
  const gradient = new Float64Array(weights.length);
  const momenta = new Float64Array(weights.length);
  const powers = new Float64Array(weights.length);
  const batches = Math.min(MOST_BATCHES, Math.ceil((MOST_EPOCHS * samples.length) / BATCH_ROWS));
  for (let batch = 1; batch <= batches; batch++) {
    gradient.fill(0);
    for (let drawn = 0; drawn < BATCH_ROWS; drawn++) {
      network.addGradient(samples[Math.floor(random() * samples.length)] as Example, gradient);
    }
    const rate = (PEAK_RATE * (1 - batch / batches) * Math.sqrt(1 - 0.99 ** batch)) / (1 - 0.9 ** batch);
    for (let i = 0; i < weights.length; i++) {
      const slope = (gradient[i] ?? 0) / BATCH_ROWS + penalty * Math.sign(weights[i] ?? 0);
      const momentum = (momenta[i] = 0.9 * (momenta[i] ?? 0) + 0.1 * slope);
      const power = (powers[i] = 0.99 * (powers[i] ?? 0) + 0.01 * slope * slope);
      weights[i] = (weights[i] ?? 0) - (rate * momentum) / (Math.sqrt(power) + 1e-8);
    }
  }
  return network;
}

export const ann: Learner<NetworkFit> = {
  predict: ({ sizes, weights }, inputs) => new Network(sizes, Float64Array.from(weights)).forward(inputs),
  train(data) {
    const tuning = data.samples.slice(0, MOST_TUNING_ROWS);
    const sizesOf = ({ hidden }: NetworkSettings) => [data.owners.length, ...hidden, 1];
    const { settings, heldOut } = chooseSettings(tuning, CANDIDATES, (candidate) => {
      data.onStep(`ann: trying ${candidate.hidden.join(' + ')} hidden units`);
      return crossValidate(tuning, (training) => {
        const network = fitNetwork(training, sizesOf(candidate), candidate.penalty, data.random);
        return (inputs) => network.forward(inputs);
      });
    });
    const { weights } = fitNetwork(data.samples, sizesOf(settings), settings.penalty, data.random);
    return {
      fit: { sizes: sizesOf(settings), weights: [...weights] },
      heldOut,
      settings: { hidden: settings.hidden.join(' + '), penalty: settings.penalty },
      notes: samplingNotes('tuned', MOST_TUNING_ROWS, data),
    };
  },
};
