// Flying by hand: turns the pointer and the axes into a stream of sticks, at the chosen level.

import { Axes } from "./axes.js";
import { byId } from "./elements.js";
import { DEGREE, clamp, plus } from "./geometry.js";
import { showLegend } from "./legend.js";
import { RIGHT, handleMovement } from "./mouse.js";

const ON_THE_HANDLES = ["stabilised", "handles"];
const PERIOD_MS = 25;
const SOONEST_MS = 6; // after the last stick, so that a fast mouse keeps within the server's limit
const FULL_DRAG_PX = 120;
// What a full axis does: for each second, or for as long as it is held.
const POINT_PER_S = [12 * DEGREE, 12 * DEGREE, 150 * DEGREE];
const [ROLL_PER_S, PITCH_PER_S, BIAS_M_PER_S] = [120 * DEGREE, 20 * DEGREE, 0.2];
const [HELD_YAW, HELD_OPPOSITE_PITCH] = [20 * DEGREE, 6 * DEGREE];
const HIGHEST_POINT = 75 * DEGREE;

export class Hand {
  #link;
  #sky;
  #axes = new Axes(() => this.#step());
  #rig;
  #state;
  #grip = 0;
  #steering = false;
  #centred = true; // after losing the kite, the axes must come to rest before they take it again
  #steppedMs = 0;
  #timer;
  #movement = [0, 0, 0, 0, 0];
  #pointer = null; // while it steers: where it began and where it last was
  point = null;
  onOrder = () => {};

  constructor(link, sky) {
    this.#link = link;
    this.#sky = sky;
    const canvas = byId("sky");
    canvas.oncontextmenu = (event) => this.level && event.preventDefault();
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#lift(event);
    canvas.onpointerleave = () => this.#pointer && this.#letGo();
    byId("levels").onchange = () => this.#changeLevel();
    addEventListener("keydown", (event) => this.#type(event));
    addEventListener("blur", () => this.#letGo());
    document.addEventListener("visibilitychange", () => this.#letGo());
    this.#changeLevel();
    this.#step();
  }

  get level() {
    return document.querySelector("#levels :checked").value;
  }

  greet(rig) {
    this.#rig = rig;
    this.switchOff();
  }

  hear(state) {
    this.#state = state;
    if (state.control !== "you" && this.level) this.switchOff();
    if (this.#steering && state.ended_grip >= this.#grip) this.#drop();
  }

  switchOff() {
    this.#drop();
    document.querySelector("#levels input").checked = true;
    this.#changeLevel();
  }

  #type({ key, target, ctrlKey, metaKey, altKey }) {
    if (key === "Escape") this.#letGo();
    if (!/^\d$/.test(key) || target.type === "number" || ctrlKey || metaKey || altKey) return;
    document.querySelectorAll("#levels input")[key]?.click();
  }

  #changeLevel() {
    if (!this.level) this.#letGo();
    if (!ON_THE_HANDLES.includes(this.level)) this.#pointer = null;
    this.#axes.release("drag");
    this.#axes.enabled = Boolean(this.level);
    this.point = null;
    document.body.dataset.level = this.level;
    showLegend(this.level);
    byId("pads").scrollIntoView({ block: "nearest" }); // on a phone they would appear behind the stop
  }

  #take() {
    if (this.#steering || !this.level || !this.#state?.estimate) return;
    [this.#steering, this.#movement] = [true, [0, 0, 0, 0, 0]];
    this.#grip++;
    document.body.dataset.steering = true;
  }

  #drop() {
    [this.#steering, this.#centred, this.#pointer, this.point] = [false, false, null, null];
    this.#axes.release("drag");
    document.body.dataset.steering = false;
  }

  #letGo() {
    if (this.#steering) this.#link.send("order", { action: "hold" });
    this.#drop();
  }

  #press(event) {
    this.#take();
    if (!this.#steering) return;
    event.target.setPointerCapture(event.pointerId);
    this.#pointer = { first: event, last: event };
    this.#move(event);
  }

  #move(event) {
    if (event.pointerId !== this.#pointer?.first.pointerId) return;
    const since = (earlier) => [event.clientX - earlier.clientX, earlier.clientY - event.clientY];
    if (this.level === "point") {
      this.#aim([...this.#sky.anglesAt(event), this.#aimed()[2]]);
    } else if (this.level === "rates") {
      const [right, up] = since(this.#pointer.first).map((px) => px / FULL_DRAG_PX);
      this.#axes.hold("drag", event.buttons & RIGHT ? { turn: right } : { right, up });
    } else {
      const buttons = event.pointerType === "mouse" ? event.buttons : 0;
      this.#movement = plus(this.#movement, 1, handleMovement(...since(this.#pointer.last), buttons));
    }
    this.#pointer.last = event;
    this.#step();
  }

  // The mouse goes on being the handles with no button down, until it leaves the sky.
  #lift({ pointerType }) {
    this.#axes.release("drag");
    if (pointerType !== "mouse" || !ON_THE_HANDLES.includes(this.level)) this.#pointer = null;
  }

  #aimed() {
    return this.point ?? this.#state.status.target ?? this.#state.estimate.pose;
  }

  #aim([azimuth, elevation, roll]) {
    const [left, right] = this.#rig.limits.azimuth_deg.map((limit) => limit * DEGREE);
    this.point = [clamp(azimuth, left, right), clamp(elevation, 0, HIGHEST_POINT), roll];
  }

  #step() {
    const nowMs = performance.now();
    const early = nowMs - this.#steppedMs < SOONEST_MS;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#step(), early ? this.#steppedMs + SOONEST_MS + 1 - nowMs : PERIOD_MS);
    if (early) return;
    const dtS = Math.min(nowMs - this.#steppedMs, 4 * PERIOD_MS) / 1000;
    this.#steppedMs = nowMs;
    this.#axes.orders().forEach((action) => this.onOrder(action));
    const axes = this.#axes.read();
    const deflected = Object.values(axes).some(Boolean);
    if (deflected && this.#centred) this.#take();
    this.#centred ||= !deflected;
    if (this.#steering) this.#link.send("steer", { grip: this.#grip, level: this.level, ...this.#stick(axes, dtS) });
  }

  #stick({ right, up, turn, roll, bias }, dtS) {
    if (this.level === "rates") return { deflection: [right, up, turn] };
    if (this.level === "point") {
      if (right || up || turn) this.#aim(plus(this.#aimed(), dtS, [right, up, turn].map((x, k) => x * POINT_PER_S[k])));
      return { point: this.point };
    }
    const [pitch, opposite] = [PITCH_PER_S * up, HELD_OPPOSITE_PITCH * turn];
    this.#movement = plus(this.#movement, dtS, [ROLL_PER_S * roll, 0, pitch, pitch, BIAS_M_PER_S * bias]);
    return { handles: plus(this.#movement, 1, [0, HELD_YAW * right, opposite, -opposite, 0]) };
  }
}
