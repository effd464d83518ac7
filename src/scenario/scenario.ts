// A scenario is first planned, with no cluster, and then played: once, or in trials on clusters of their own.
export { fleetFor, type Plan, planScenario } from './plan.js';
export { type ScenarioRunOptions, playScenario } from './play.js';
export { playRepeatedly } from './repeats.js';
