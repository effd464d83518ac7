// A scenario is first planned, with no cluster, and then played: once, or in trials on clusters of their own.
export { fleetFor, type Plan, planScenario } from './plan.js';
export { playScenario, type ScenarioRunOptions } from './play.js';
export { describeProfile, type ProfileRequest } from './profile.js';
export { type ComparedValues, planVariants, playOnNewCluster, playRepeatedly } from './repeats.js';
