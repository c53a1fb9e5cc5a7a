// The fields of an assignment, and the dialogs that change them for the class or for one student.

import { patch } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { number, when } from "../base/words.js";
import { invalid } from "../forms/errors.js";
import { field, form, input, numberField, openDialog, parsedField } from "../forms/fields.js";
import { Unreadable, readNumber } from "../forms/numbers.js";

const NUMBERS = {
  step_budget: "Budget of steps",
  attempts: "Attempts",
  points: "Points",
  full_marks: "Score for full marks",
};
const SWITCHES = {
  show_coordinates: "Students may read each state's coordinates",
  draft: "A draft, which students cannot see",
};

/** What the student does, in each kind of assignment. */
export const KINDS = {
  policy: "Hand in a policy",
  values: "Estimate a policy's values",
  regret: "Act with little regret",
};

/**
 * @param {string | null} due
 * @returns {string}
 */
export const dueText = (due) => (due ? when(due) : "no deadline");

/**
 * @param {{stage: string}} assignment
 * @returns {string} the server works it out, because this computer's clock may be wrong
 */
export const stageOf = ({ stage }) => (stage === "past_due" ? "closed" : stage);

/**
 * @param {number | null} mark
 * @returns {string} with up to two decimals, as in the gradebook
 */
export const markText = (mark) => (mark === null ? "–" : String(Number(mark.toFixed(2))));

/**
 * Send a request that sets or changes an assignment. If the server thinks it may be a slip, ask.
 * @param {string} question
 * @param {(fields: {ask_first: boolean}) => Promise<Object>} send
 * @returns {Promise<Object | null>} null if the teacher declines
 */
export async function afterAsking(question, send) {
  try {
    return await send({ ask_first: true });
  } catch (error) {
    if (error.code !== "needs_confirmation") throw error;
    return confirm(`${error.message.replaceAll("`", "")}\n\n${question}`)
      ? send({ ask_first: false })
      : null;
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

function switchBox(name, label, checked) {
  const control = h("input", { type: "checkbox", checked: Boolean(checked) });
  const element = h("div.field", { "data-field": name }, h("label.chip", control, label));
  return { element, control, read: () => control.checked };
}

/** A box that takes a new total or "+5000", and shows what the student has and will have. */
function extensionBox(name, schema, student, used, usual) {
  function parse(text) {
    const more = text.trim().startsWith("+");
    const amount = readNumber(more ? text.replace("+", "") : text, schema);
    if (more && amount === undefined) throw new Unreadable("Write how many to add after the +.");
    return more ? student[name] + amount : amount;
  }

  const text = student.own_terms.includes(name) ? student[name] : undefined;
  const box = parsedField(name, NUMBERS[name], parse, { text, placeholder: number(usual, 1) });
  const outcome = h("small.note", { role: "status" });

  function showOutcome() {
    const has = `Has ${number(student[name], 1)}, and has used ${number(used, 1)}.`;
    try {
      const total = parse(box.control.value) ?? usual;
      const left = number(Math.max(total - used, 0), 1);
      fill(
        outcome,
        has,
        total !== student[name] && ` Will have ${number(total, 1)}: ${left} left.`,
      );
    } catch {
      fill(outcome, has); // The error is shown when the form is used.
    }
  }

  box.control.addEventListener("input", showOutcome);
  box.element.append(outcome);
  showOutcome();
  return box;
}

/**
 * @param {Object} schemas those of an assignment's fields
 * @param {Object} values what the boxes start with
 * @returns {Object<string, import("../forms/fields.js").Box>}
 */
export function assignmentBoxes(schemas, values) {
  const numbers = Object.entries(NUMBERS).map(([name, label]) => {
    const text = values[name] ?? undefined;
    return [name, numberField(name, label, schemas[name], { text, required: text !== undefined })];
  });
  const switches = Object.entries(SWITCHES).map(([name, label]) => [
    name,
    switchBox(name, label, values[name]),
  ]);
  return {
    name: textBox("name", "Name", input(values.name, { maxlength: schemas.name.maxLength })),
    description: textBox(
      "description",
      "What students read",
      h("textarea", { rows: 2 }, values.description),
    ),
    ...Object.fromEntries(numbers),
    due: dueBox(values.due),
    ...Object.fromEntries(switches),
  };
}

/** Only the boxes that were changed are sent, so nothing else is overwritten. */
function askForChanges(signal, title, { id, kind }, boxes, fixed, about) {
  const entries = Object.entries(boxes).filter(
    ([name]) => kind !== "regret" || name !== "attempts",
  );
  const typed = ({ control }) => String([control.value, control.checked]);
  const before = entries.map(([, box]) => typed(box));

  async function submit() {
    const changed = entries.filter(([, box], index) => typed(box) !== before[index]);
    const changes = Object.fromEntries(changed.map(([name, box]) => [name, box.read() ?? null]));
    const send = (consent) => patch(`/assignments/${id}`, { ...changes, ...fixed, ...consent });
    if (!changed.length || (await afterAsking("Save it anyway?", send))) dialog.close();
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
  const boxes = assignmentBoxes(schemas, assignment);
  askForChanges(signal, "Change the assignment", assignment, boxes, {}, about);
}

/**
 * @param {AbortSignal} signal
 * @param {Object} schemas
 * @param {Object} assignment
 * @param {Object} student a row of the marks
 */
export function changeForStudent(signal, schemas, assignment, student) {
  const amount = (name, used) => extensionBox(name, schemas[name], student, used, assignment[name]);
  // Regret is counted over the whole budget, so that cannot change once the student has begun.
  const hasAmounts = me.teacher && !(assignment.kind === "regret" && student.steps_used);
  const boxes = {
    due: dueBox(student.own_terms.includes("due") ? student.due : null),
    ...(hasAmounts && {
      step_budget: amount("step_budget", student.steps_used),
      attempts: amount("attempts", student.attempts_used),
    }),
  };
  const about = [
    hasAmounts && "A number replaces what they have, and +5000 adds to it. ",
    `An empty box gives them what the class has (${assignment.due ? "due " : ""}${dueText(assignment.due)}).`,
  ];
  const title = `Extend for ${student.name}`;
  askForChanges(signal, title, assignment, boxes, { student: student.id }, about);
}
