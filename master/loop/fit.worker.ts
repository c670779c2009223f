import { engineNamed } from '../engines/registry.js';
import { fit } from '../tuner/aggressive/fit.js';
import type { FitRequest } from '../tuner/strategy.js';

export default (request: FitRequest) => fit(request, engineNamed(request.situation.job.engine).rulesFor(request.stage));
