export { fit as default } from '../tuner/aggressive/fit.js';
