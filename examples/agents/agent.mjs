// Q-learning through reset and step, then graded by the server. Run: node agent.mjs [LAYOUT]

const url = (process.env.GRIDLAB_URL || "http://127.0.0.1:8000").replace(/\/$/, "");
const token = process.env.GRIDLAB_TOKEN;
const layout = process.argv[2] ?? "trap-4x3";
const [episodes, alpha, gamma, epsilon] = [60, 0.5, 0.95, 0.1];

// POST the body or, without one, GET.
async function call(path, body) {
  const response = await fetch(`${url}/v1${path}`, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

// Math.random takes no seed, so this is the Lehmer generator.
let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const pick = (items) => items[Math.floor(random() * items.length)];

const session = await call("/sessions", { layout, name: "agent.mjs" });
const path = `/sessions/${session.id}`;
const actions = [...Array(session.action_space.n).keys()];
const q = Array.from({ length: session.observation_space.n }, () => actions.map(() => 0));

for (let episode = 0; episode < episodes; episode++) {
  let state = (await call(`${path}/reset`, { seed: episode })).observation;
  for (let ended = false; !ended; ) {
    const best = actions.filter((action) => q[state][action] === Math.max(...q[state]));
    const action = pick(random() < epsilon ? actions : best);
    const step = await call(`${path}/step`, { action });
    // After termination there is no future value. After truncation there still is.
    const future = step.terminated ? 0 : Math.max(...q[step.observation]);
    q[state][action] += alpha * (step.reward + gamma * future - q[state][action]);
    state = step.observation;
    ended = step.terminated || step.truncated;
  }
  // The server grades each snapshot, and the page replays them.
  if ((episode + 1) % 10 === 0) await call(`${path}/snapshots`, { q, gamma });
}

const { evaluation } = await call(`${path}/policy`);
console.log(`value ${evaluation.value.toFixed(6)}`);
console.log(`gap ${evaluation.gap.toFixed(6)}`);
for (const finding of (await call(`${path}/diagnosis`)).findings) console.log(finding.message);
