// What a view shows, as calls for a shell or for Python. Users' text in them is always quoted.

import { query } from "../base/api.js";
import { me } from "../base/person.js";
import { variantCount } from "./jobs.js";

/** @typedef {{curl: string, python: string}} Calls */

const PYTHON_WORDS = { true: "True", false: "False", null: "None" };

const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * @param {string} path below /v1
 * @param {Object} [body]
 * @returns {string} a shell command
 */
function curl(path, body) {
  const parts = [`curl ${shellQuoted(`${location.origin}/v1${path}`)}`];
  if (me.lab) parts.push('-H "Authorization: Bearer $GRIDLAB_TOKEN"');
  if (body) parts.push(`-d ${shellQuoted(JSON.stringify(body))}`);
  return parts.join(" \\\n  ");
}

/**
 * @param {unknown} value
 * @returns {string} the value in Python, which writes strings and numbers as JSON does
 */
function literal(value) {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (value === null || typeof value === "boolean") return PYTHON_WORDS[value];
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${given(value)
    .map(([key, each]) => `${literal(key)}: ${literal(each)}`)
    .join(", ")}}`;
}

const given = (fields) => Object.entries(fields).filter(([, value]) => value !== undefined);

const keywords = (fields) =>
  `\n${given(fields)
    .map(([name, value]) => `    ${name}=${literal(value)},\n`)
    .join("")}`;

/**
 * @param {string[]} commands for a shell
 * @param {string[]} statements in Python, which may use `client`
 * @returns {Calls}
 */
function calls(commands, statements) {
  const token = me.lab ? "  # It reads GRIDLAB_TOKEN." : "";
  const opening = [
    "import gridlab",
    "",
    `client = gridlab.Client(${literal(location.origin)})${token}`,
  ];
  return { curl: commands.join("\n"), python: [...opening, ...statements].join("\n") };
}

/** @returns {Calls} to list the layouts */
export function galleryCalls() {
  return calls(
    [curl("/layouts")],
    ["for layout in client.layouts():", "    print(layout.id, layout.name)"],
  );
}

/**
 * @param {string} id a layout's
 * @returns {Calls} to solve it
 */
export function solutionCalls(id, world) {
  return calls(
    [curl(`/layouts/${id}/solution${query({ world })}`)],
    [`print(client.solve(${literal(id)}${inWorld(world)}))`],
  );
}

const inWorld = (world) => ((world ?? null) === null ? "" : `, world=${BigInt(world)}`);

/**
 * @param {Object} spec a layout that is not stored
 * @param {number | string | null} world of a family
 * @returns {Calls} to solve it
 */
export function draftCalls(spec, world) {
  const statements = [
    `layout = client.add_layout(${keywords(spec)})`,
    `print(client.solve(layout${inWorld(world)}))`,
  ];
  return calls([curl(`/layouts/preview${query({ world })}`, spec)], statements);
}

/**
 * @param {string} id a layout's
 * @param {{name: string, as: string}} file
 * @param {number | string | null} [world] of a family
 * @returns {Calls} to grade the file
 */
export function gradingCalls(id, { name, as }, world) {
  const command = `${curl(`/layouts/${id}/evaluate${query({ as, world })}`)} --data-binary ${shellQuoted(`@${name}`)}`;
  return calls(
    [command],
    [
      `print(client.evaluate(${literal(id)}, file=${literal(name)}, form=${literal(as)}${inWorld(world)}))`,
    ],
  );
}

/**
 * @param {Object} session
 * @param {{seed: number, moves: string[]}} episode the seed of its reset, and its actions' names
 * @returns {Calls} to play the same episode
 */
export function playCalls({ id, layout, world }, { seed, moves }) {
  const steps = moves.map((action) => curl(`/sessions/${id}/step`, { action }));
  return calls(
    [curl(`/sessions/${id}/reset`, { seed }), ...steps],
    [
      `with client.start_session(${literal(layout)}${inWorld(world)}) as session:`,
      `    observation, info = session.reset(seed=${seed})`,
      `    for action in ${literal(moves)}:`,
      "        observation, reward, terminated, truncated, info = session.step(action)",
      "        print(observation, reward, terminated, truncated)",
    ],
  );
}

/**
 * @param {string} id a session's
 * @returns {Calls} to read its episodes
 */
export function sessionCalls(id) {
  const statements = [
    `session = client.session(${literal(id)})`,
    "print(session.history().returns)",
  ];
  return calls([curl(`/sessions/${id}/episodes`)], statements);
}

/**
 * @param {string} id a session's
 * @returns {Calls} to read its diagnosis
 */
export function diagnosisCalls(id) {
  return calls(
    [curl(`/sessions/${id}/diagnosis`)],
    [`print(client.session(${literal(id)}).diagnosis())`],
  );
}

/**
 * @param {string} id a session's
 * @param {number} at
 * @returns {Calls} to read one of its snapshots
 */
export function snapshotCalls(id, at) {
  return calls(
    [curl(`/sessions/${id}/policy${query({ at })}`)],
    [`print(client.session(${literal(id)}).policy(${at}))`],
  );
}

const PRINT_SUMMARIES = 'print(job.summary_text(), end="")';

/**
 * @param {Object} spec
 * @returns {Calls} to run this job
 */
export function jobCalls({ sweep = {}, ...fixed }) {
  const spec = Object.keys(sweep).length ? { ...fixed, sweep } : fixed;
  const statements = [`job = client.train(${keywords(spec)})`, PRINT_SUMMARIES];
  if (variantCount(spec) === 1) statements.push("print(job.policy())");
  return calls([curl("/jobs?wait=600", spec)], statements);
}

/**
 * @param {string} id a job's
 * @returns {Calls} to read the summary of each variant
 */
export function summaryCalls(id) {
  const statements = [`job = client.job(${literal(id)})`, PRINT_SUMMARIES];
  return calls([curl(`/jobs/${id}/summary.txt`)], statements);
}

/**
 * @param {string} id a job's
 * @param {{variant: number, at?: number}} which
 * @param {Object} policy the one on screen
 * @returns {Calls} to read one variant's policy at one snapshot, and the values that it shows
 */
export function policyCalls(id, which, { estimates, drawing }) {
  const options = given(which).map(([name, value]) => `${name}=${literal(value)}`);
  return calls(
    [curl(`/jobs/${id}/policy${query(which)}`)],
    [
      `policy = client.job(${literal(id)}).policy(${options.join(", ")})`,
      "print(policy)",
      `print(${literal(`${drawing.name}:`)}, policy.${estimates ? "estimates" : "values"})`,
      ...(drawing.references.length
        ? ["for each in policy.drawing.references:", '    print(f"{each.name}:", each.values)']
        : []),
    ],
  );
}

/**
 * @param {string} id a job's
 * @param {{variant: number, at?: number}} which
 * @param {string[]} names of the tables that it keeps
 * @returns {Calls} to read them
 */
export function tableCalls(id, which, names) {
  const options = given(which).map(([name, value]) => `, ${name}=${literal(value)}`);
  const printed = (name) =>
    `print(${literal(`${name}:`)}, job.table(${literal(name)}${options.join("")}))`;
  return calls(
    names.map((name) => curl(`/jobs/${id}/tables/${name}${query(which)}`)),
    [`job = client.job(${literal(id)})`, ...names.map(printed)],
  );
}

/**
 * @param {string} path below /v1
 * @returns {Calls} to print a response as it comes
 */
export function readingCalls(path) {
  const python = [
    "import os",
    "import httpx",
    "",
    `headers = {${me.lab ? `"Authorization": f"Bearer {os.environ['GRIDLAB_TOKEN']}"` : ""}}`,
    `print(httpx.get(${literal(`${location.origin}/v1${path}`)}, headers=headers).text)`,
  ];
  return { curl: curl(path), python: python.join("\n") };
}

/**
 * @param {string} id an assignment's
 * @returns {Calls} to start a session on it
 */
export function assignmentCalls(id) {
  return calls(
    [curl("/sessions", { assignment: id })],
    [
      `with client.assignment(${literal(id)}).start_session() as session:`,
      "    print(session.reset())",
    ],
  );
}
