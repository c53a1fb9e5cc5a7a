// Reading a number as people type it. Text that could mean two different numbers is refused.

import { exactly, number } from "../base/words.js";

const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*$/; // Such as 2,500 or 1 000 000.
const DECIMAL_COMMA = /^[+-]?\d*,\d+(e[+-]?\d+)?$/i;

/** Its message says what is wrong with the text, in a sentence to show beside the box. */
export class Unreadable extends Error {}

/**
 * @param {string} typed
 * @param {Object} schema the JSON schema of the number, with its bounds
 * @returns {number | undefined} undefined if nothing was typed
 */
export function readNumber(typed, schema) {
  const text = typed.normalize("NFKC").trim().replaceAll(/[−–]/g, "-");
  if (!text) return undefined;
  const whole = schema.type === "integer";
  const plain = withoutSeparators(text, whole);
  if (!PLAIN.test(plain)) throw new Unreadable(`“${typed.trim()}” is not a number.`);
  const value = Number(plain);
  if ((whole && !Number.isInteger(value)) || !isWithin(value, schema))
    throw new Unreadable(`Give a ${whole ? "whole " : ""}number${rangeOf(schema)}.`);
  return value;
}

function withoutSeparators(text, whole) {
  const [grouped, separator, moreGroups] = text.match(GROUPED) ?? [];
  const joined = text.replaceAll(separator, "");
  if (grouped && (whole || moreGroups || !",.".includes(separator))) return joined;
  if (!text.includes(",")) return text;
  const decimal = text.replace(",", ".");
  if (grouped) throw new Unreadable(`The comma is ambiguous. Type ${joined} or ${decimal}.`);
  if (!whole && DECIMAL_COMMA.test(text)) return decimal;
  throw new Unreadable("This box takes one number, and a comma does not separate values.");
}

function isWithin(
  value,
  { minimum = -Infinity, exclusiveMinimum = -Infinity, maximum = Infinity },
) {
  return Number.isFinite(value) && value >= minimum && value > exclusiveMinimum && value <= maximum;
}

function rangeOf({ minimum, exclusiveMinimum, maximum }) {
  const write = (bound) => (Number.isInteger(bound) ? number(bound, 1) : exactly(bound));
  if (minimum !== undefined && maximum !== undefined)
    return ` from ${write(minimum)} to ${write(maximum)}`;
  const parts = [
    minimum !== undefined && `at least ${write(minimum)}`,
    exclusiveMinimum !== undefined && `above ${write(exclusiveMinimum)}`,
    maximum !== undefined && `at most ${write(maximum)}`,
  ].filter(Boolean);
  return parts.length ? ` that is ${parts.join(" and ")}` : "";
}
