// Q-learning through reset and step, then graded by the server. Run: node agent.mjs [LAYOUT]

const url = (process.env.GRIDLAB_URL || "http://127.0.0.1:8000").replace(/\/$/, "");
const token = process.env.GRIDLAB_TOKEN;
const layout = process.argv[2] ?? "trap-4x3";
const [episodes, alpha, gamma, epsilon] = [60, 0.5, 0.95, 0.1];

async function post(path, body) {
  const response = await fetch(`${url}/v1${path}`, {
    method: "POST",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

// Math.random takes no seed, so this is the Lehmer generator.
let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const pick = (items) => items[Math.floor(random() * items.length)];

const session = await post("/sessions", { layout });
const path = `/sessions/${session.id}`;
const actions = [...Array(session.action_space.n).keys()];
const q = Array.from({ length: session.observation_space.n }, () => actions.map(() => 0));

for (let episode = 0; episode < episodes; episode++) {
  let state = (await post(`${path}/reset`, { seed: episode })).observation;
  for (let ended = false; !ended; ) {
    const best = actions.filter((action) => q[state][action] === Math.max(...q[state]));
    const action = pick(random() < epsilon ? actions : best);
    const step = await post(`${path}/step`, { action });
    // After termination there is no future value. After truncation there still is.
    const future = step.terminated ? 0 : Math.max(...q[step.observation]);
    q[state][action] += alpha * (step.reward + gamma * future - q[state][action]);
    state = step.observation;
    ended = step.terminated || step.truncated;
  }
}

const { evaluation } = await post(`/layouts/${layout}/evaluate`, { q, gamma });
console.log(`value ${evaluation.value.toFixed(6)}`);
console.log(`gap ${evaluation.gap.toFixed(6)}`);
