// A policy's exact grade.

import { h } from "../base/dom.js";
import { capitalised, count, number, percent } from "../base/words.js";
import { statistics } from "../parts/page.js";

/**
 * @param {Object} policy a policy view with its evaluation
 * @returns {HTMLElement}
 */
export function gradeOf({ evaluation, path, path_name, probabilities }) {
  const otherwise = evaluation.optimal_value === null ? "no optimum" : "not optimal";
  return statistics({
    "From the start": evaluation.optimal ? h("span.good", "optimal") : otherwise,
    "Gap to optimum": number(evaluation.gap, 3),
    "Expected return": number(evaluation.expected_return),
    "Reaches a goal": evaluation.success_rate !== null && percent(evaluation.success_rate),
    [capitalised(path_name)]:
      !probabilities && (path.length ? count(path.length - 1, "step") : "never ends"),
    "Expected steps": Boolean(probabilities) && number(evaluation.expected_length),
  });
}

/**
 * @param {Object} policy the policy view of a prediction
 * @returns {HTMLElement} how far its estimates are from the exact values
 */
export function errorOf({ drawing, evaluation }) {
  const [exact, ...fits] = drawing.references;
  const distances = fits.map(({ name, error }) => [`RMS distance to ${name}`, number(error, 3)]);
  return statistics({
    "RMS error": number(exact.error, 3),
    ...Object.fromEntries(distances),
    "Exact value of the start": number(evaluation.value),
  });
}
