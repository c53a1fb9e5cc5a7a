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
  if (value > schema.maximum && !isStated(schema.maximum))
    throw new Unreadable("This number is too large.");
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

function isWithin(value, { minimum, exclusiveMinimum, maximum, exclusiveMaximum }) {
  const breaks = [
    value < minimum,
    value <= exclusiveMinimum,
    value > maximum,
    value >= exclusiveMaximum,
  ];
  return Number.isFinite(value) && !breaks.includes(true);
}

/** A huge maximum only says what can be stored. The server's limits on a job lie far below it. */
const isStated = (maximum) => maximum < 1_000_000;

function rangeOf({ minimum, exclusiveMinimum, maximum: most, exclusiveMaximum }) {
  const maximum = isStated(most) ? most : undefined;
  const write = (bound) => (Number.isInteger(bound) ? number(bound, 1) : exactly(bound));
  if (minimum !== undefined && maximum !== undefined && exclusiveMinimum === undefined)
    return ` from ${write(minimum)} to ${write(maximum)}`;
  const parts = [
    minimum !== undefined && `at least ${write(minimum)}`,
    exclusiveMinimum !== undefined && `above ${write(exclusiveMinimum)}`,
    maximum !== undefined && `at most ${write(maximum)}`,
    exclusiveMaximum !== undefined && `below ${write(exclusiveMaximum)}`,
  ].filter(Boolean);
  return parts.length ? ` that is ${parts.join(" and ")}` : "";
}
