// The fields of an assignment, and the dialogs that change them for the class or for one student.

import { patch } from "../base/api.js";
import { h } from "../base/dom.js";
import { number, when } from "../base/words.js";
import { invalid } from "../forms/errors.js";
import { field, form, input, numberField, openDialog } from "../forms/fields.js";

const NUMBERS = { step_budget: "Budget of steps", attempts: "Attempts", points: "Points" };
const TERMS = ["due", "step_budget", "attempts"]; // One student may have their own values of these.

/**
 * @param {string | null} due
 * @returns {string}
 */
export const dueText = (due) => (due ? when(due) : "no deadline");

/**
 * @param {{released: boolean, due: string | null}} assignment
 * @returns {"released" | "closed" | "open"}
 */
export function stageOf({ released, due }) {
  if (released) return "released";
  return due && new Date(due) < new Date() ? "closed" : "open";
}

/**
 * @param {number | null} mark
 * @returns {string} with up to two decimals, as in the gradebook
 */
export const markText = (mark) => (mark === null ? "–" : String(Number(mark.toFixed(2))));

/**
 * Send a request that sets or reopens an assignment. If students could know its world, ask first.
 * @param {string} question
 * @param {(fields: {allow_known: boolean}) => Promise<Object>} send
 * @returns {Promise<Object | null>} null if the teacher declines
 */
export async function afterAsking(question, send) {
  try {
    return await send({ allow_known: false });
  } catch (error) {
    if (error.code !== "world_known") throw error;
    return confirm(`${error.message}\n\n${question}`) ? send({ allow_known: true }) : null;
  }
}

/** The box takes the time on this computer's clock. The API takes it with its offset from UTC. */
function dueBox(due) {
  const moment = due && new Date(due);
  const local =
    moment && new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  const control = input(local, { type: "datetime-local", max: "9998-12-31T23:59" });
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const read = () => (control.value ? new Date(control.value).toISOString() : null);
  return { element: field("due", `Due (${zone})`, control), control, read };
}

function textBox(name, label, control) {
  function read() {
    if (name === "name" && !control.value.trim()) throw invalid(name, "Give it a name.");
    return control.value.trim() || null;
  }
  return { element: field(name, label, control), control, read };
}

/**
 * @param {Object} schemas those of an assignment's fields
 * @param {Object} values what the boxes start with
 * @param {Object} [usual] the class's values, if an empty box stands for them
 * @returns {Object<string, import("../forms/fields.js").Box>}
 */
export function assignmentBoxes(schemas, values, usual) {
  const numbers = Object.entries(NUMBERS).map(([name, label]) => {
    const options = usual ? { placeholder: number(usual[name], 1) } : { required: true };
    return [name, numberField(name, label, schemas[name], { text: values[name], ...options })];
  });
  return {
    name: textBox("name", "Name", input(values.name, { maxlength: schemas.name.maxLength })),
    description: textBox(
      "description",
      "What students read",
      h("textarea", { rows: 2 }, values.description),
    ),
    ...Object.fromEntries(numbers),
    due: dueBox(values.due),
  };
}

/** Only the boxes that were changed are sent, so nothing else is overwritten. */
function askForChanges(signal, title, id, boxes, fixed, about) {
  const entries = Object.entries(boxes);
  const before = entries.map(([, { control }]) => control.value);

  async function submit() {
    const changed = entries.filter(([, { control }], index) => control.value !== before[index]);
    const changes = Object.fromEntries(changed.map(([name, box]) => [name, box.read() ?? null]));
    if (changed.length) await patch(`/assignments/${id}`, { ...changes, ...fixed });
    dialog.close();
  }

  const dialog = openDialog(
    signal,
    title,
    form(
      "Save",
      submit,
      entries.map(([, box]) => box.element),
      h("p.note", about),
    ),
  );
}

/**
 * @param {AbortSignal} signal
 * @param {Object} schemas
 * @param {Object} assignment
 */
export function changeForClass(signal, schemas, assignment) {
  const about = "A student with an extension keeps it, and gets the class's value if that is more.";
  askForChanges(
    signal,
    "Change the assignment",
    assignment.id,
    assignmentBoxes(schemas, assignment),
    {},
    about,
  );
}

/**
 * @param {AbortSignal} signal
 * @param {Object} schemas
 * @param {Object} assignment
 * @param {Object} student a row of the marks
 */
export function changeForStudent(signal, schemas, assignment, student) {
  const own = Object.fromEntries(student.own_terms.map((name) => [name, student[name]]));
  const all = assignmentBoxes(schemas, own, assignment);
  const boxes = Object.fromEntries(TERMS.map((name) => [name, all[name]]));
  const about = `An empty box gives them what the class has (${assignment.due ? "due " : ""}${dueText(assignment.due)}).`;
  askForChanges(
    signal,
    `Extend for ${student.name}`,
    assignment.id,
    boxes,
    { student: student.id },
    about,
  );
}
