/** What a fleet could do to a cluster that others use, or to the machine of a local one. Each is refused unless the user allows it by this name. */
export const SIDE_EFFECTS = [
  'traffic',
  'adoption',
  'scheduling',

  'load-balancers',
  'volumes',
  'policies',
  'address-overlap',
  'dropped-fields',
  'memory',
] as const;
export type SideEffect = (typeof SIDE_EFFECTS)[number];

/** A play can also be the kubelet, whose Stages could change the objects of others. */
export const PLAY_SIDE_EFFECTS = [...SIDE_EFFECTS, 'stages'] as const;
export type PlaySideEffect = (typeof PLAY_SIDE_EFFECTS)[number];
