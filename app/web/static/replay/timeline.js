// A slider over a run's snapshots, which can also play through them.

import { h } from "../base/dom.js";
import { oneAtATime, pause } from "../base/pace.js";
import { number } from "../base/words.js";

const WHOLE_MS = 7000; // Playing all the snapshots takes about this long.
const [SLOWEST_MS, FASTEST_MS] = [420, 120]; // The limits on the time for one snapshot.
const MOST_PLAYED = 200; // If there are more snapshots than this, playing skips some.

export class Timeline {
  #moments = [];
  #playing = null;
  #follows = true; // Whether the slider moves on as snapshots come in.
  #toggle = h("button.primary.toggle", {
    onclick: () => (this.#playing ? this.#stop() : this.play()),
  });
  #slider = h("input", {
    type: "range",
    max: 0,
    "aria-label": "Snapshot",
    oninput: () => this.#slide(),
  });
  #label = h("output");
  #signal;
  #onRest;
  #show;

  element = h("div.timeline", { hidden: true }, this.#toggle, this.#slider, this.#label);

  /**
   * @param {Object} options
   * @param {string} options.unit such as "Episode"
   * @param {number} [options.last] the moment that the run will end at, if that is known
   * @param {(moment: number) => Promise<void>} options.draw
   * @param {(moment: number) => void} [options.onRest] called when the slider stops
   * @param {AbortSignal} options.signal
   */
  constructor({ unit, last, draw, onRest = () => {}, signal }) {
    [this.#onRest, this.#signal] = [onRest, signal];
    this.#show = oneAtATime(async () => {
      const { moment } = this;
      await draw(moment);
      const end = last ?? this.#moments.at(-1);
      this.#label.value = `${unit} ${number(moment, 1)} of ${number(end, 1)}`;
      this.#slider.ariaValueText = this.#label.value;
    });
    this.#setPlaying(null);
  }

  get moment() {
    return this.#moments[this.#slider.value];
  }

  get #atEnd() {
    return this.#slider.value === this.#slider.max;
  }

  /**
   * @param {number[]} moments
   * @param {number} [wanted] the one to go to, if it is among them
   */
  async setMoments(moments, wanted) {
    this.#moments = moments;
    this.element.hidden = !moments.length;
    if (!moments.length) return;
    this.#slider.max = moments.length - 1;
    if (moments.includes(wanted)) {
      this.#slider.value = moments.indexOf(wanted);
      this.#follows = false;
    } else if (this.#follows && !this.#playing) {
      this.#slider.value = this.#slider.max;
    }
    await this.#show();
  }

  /** Play to the last snapshot: from the current one or, at the end, from the first. */
  async play() {
    const turn = Symbol();
    const ms = Math.min(SLOWEST_MS, Math.max(FASTEST_MS, WHOLE_MS / this.#moments.length));
    this.#setPlaying(turn);
    if (this.#atEnd) this.#slider.value = 0;
    try {
      while (this.#playing === turn) {
        await Promise.all([this.#show(), pause(ms, this.#signal)]);
        if (this.#atEnd) break;
        if (this.#playing === turn)
          this.#slider.valueAsNumber += Math.ceil(this.#moments.length / MOST_PLAYED);
      }
    } finally {
      if (this.#playing === turn) this.#stop();
    }
  }

  #stop() {
    this.#setPlaying(null);
    this.#follows = this.#atEnd;
    this.#onRest(this.moment);
  }

  #slide() {
    this.#stop();
    this.#show();
  }

  #setPlaying(turn) {
    this.#playing = turn;
    this.#toggle.ariaLabel = turn ? "Pause" : "Play";
    this.#toggle.classList.toggle("playing", turn !== null);
  }
}
