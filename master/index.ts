export { CATALOGUE, type Parameter } from '../shared/catalogue.js';
export {
  createParameterClient,
  type ParameterClient,
  type ParameterClientOptions,
  type ParameterValues,
} from '../shared/client/parameter-client.js';
export { type ErrorCode, MronlineError } from '../shared/errors.js';
export type { ConfigurableParameter } from '../shared/generated/mronline/v1/parameters.js';
export type { JobDetail } from './domain/views.js';
export { type EvaluateOptions, type Evaluation, evaluateTable } from './modelling/evaluate.js';
export { tableOfJobs } from './modelling/jobs-table.js';
export { loadModel, saveModel } from './modelling/model-file.js';
export { readTable } from './modelling/read-table.js';
export { trainInWorker } from './modelling/train.js';
export { type Dataset, prepareDataset } from './models/dataset.js';
export { type JobTimeModel, type Prediction, predictRun, trainModel } from './models/job-time-model.js';
export type { Table } from './models/table.js';
