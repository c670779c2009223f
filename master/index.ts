export type { Parameter } from '../shared/catalogue.js';
export {
  createParameterClient,
  type ParameterClient,
  type ParameterClientOptions,
  type ParameterValues,
} from '../shared/client/parameter-client.js';
export { type ErrorCode, MronlineError } from '../shared/errors.js';
export type { ConfigurableParameter } from '../shared/generated/mronline/v1/parameters.js';
export { CATALOGUE } from '../shared/parameters.js';
export type { JobDetail } from './domain/views.js';
export { type EvaluateOptions, type Evaluation, evaluateTable } from './offline/predict/evaluate.js';
export { tableOfJobs } from './offline/predict/jobs-table.js';
export { loadModel, saveModel } from './offline/predict/model-file.js';
export { type Dataset, prepareDataset } from './offline/predict/models/dataset.js';
export { type JobTimeModel, type Prediction, predictRun, trainModel } from './offline/predict/models/job-time-model.js';
export type { Table } from './offline/predict/models/table.js';
export { readTable } from './offline/predict/read-table.js';
export { trainInWorker } from './offline/predict/train.js';
