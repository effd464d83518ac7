// The steps `apply` and `delete`.
import { basename } from 'node:path';
import { applyOverrides } from '../../config/fleet/overrides.js';
import { API_VERSION } from '../../config/fleet/schema.js';
import { type FleetSpec, groupSpecsOf } from '../../config/fleet/spec.js';
import { loadConfig } from '../../config/load.js';
import { InputError } from '../../errors.js';
import { copiesOf } from '../../fleet/copies.js';
import { buildFleet, type ConfiguredFleet, hasNodes, indexesOf } from '../../fleet/fleet.js';
import type { CheckedGroup } from '../../fleet/group.js';
import { manifestGroups } from '../../fleet/manifests/manifest-groups.js';
import type { Message } from '../../message.js';
import { applyObjects } from '../../write/apply.js';
import { deleteObjects } from '../../write/delete.js';
import { requireSuccess } from '../../write/engine/tally.js';
import { prepareSingleWrites, type SingleWrite } from '../../write/single-writes.js';
import { readManifests } from '../../yaml/manifests.js';
import { type PlanContext, type Step, writingIn } from '../step.js';

export async function applyStep(file: string, planning: PlanContext): Promise<Step> {
  const { spec, fleet } = await readContents(file, planning);
  for (const warning of fleet.warnings) planning.warn(warning);
  if (spec) planning.planned.adopt(spec, fleet);
  else planning.planned.note(fleet.name, fleet.groups);
  return {
    what: `apply ${basename(file)}`,
    async perform(context) {
      if (spec) {
        requireSuccess(await applyObjects(context.connection, fleet, writingIn(context)));
        if (hasNodes(fleet)) await context.confirmKubelet(fleet.name);
        return;
      }
      const write = await prepareSingleWrites(context.connection, fleet, writingIn(context));
      for (const group of fleet.groups) await write(allOf('apply', group));
    },
  };
}

export async function deleteStep(file: string, planning: PlanContext): Promise<Step> {
  const { spec, fleet } = await readContents(file, planning);
  if (!planning.planned.made.has(fleet.name))
    throw new InputError(
      `no earlier step makes the fleet "${fleet.name}", and a play deletes only what it made`,
    );
  if (spec) planning.planned.drop(fleet.name);
  for (const { kind, metadata } of fleet.givenPrerequisites)
    planning.warn(
      `${file}: delete leaves the ${kind} "${metadata.name}". If the play made it, it goes at the end`,
    );
  return {
    what: `delete ${basename(file)}`,
    async perform(context) {
      const { connection } = context;
      if (spec) {
        requireSuccess(
          await deleteObjects(connection, fleet.name, { ...writingIn(context), groups: fleet.groups }),
        );
        return;
      }
      const write = await prepareSingleWrites(connection, fleet, {
        ...writingIn(context),
        onlyToDelete: true,
      });
      for (const group of fleet.groups.toReversed()) await write(allOf('delete', group));
    },
  };
}

/** Another Fleet, which has a `spec`, or plain manifests as a part of the play's own. */
async function readContents(
  file: string,
  { fleet: own, values, valueReaders, pathOf }: PlanContext,
): Promise<{ spec?: FleetSpec; fleet: ConfiguredFleet }> {
  const manifests = await readManifests(pathOf(file));
  const configs = manifests.filter(({ fields }) => fields.apiVersion === API_VERSION);
  if (configs.length === 0) {
    const warnings: Message[] = [];
    const { groups, prerequisites } = manifestGroups(manifests, own, (warning) => warnings.push(warning));
    return { fleet: { name: own.name, groups, copies: [], givenPrerequisites: prerequisites, warnings } };
  }
  const otherKind = manifests.find(({ fields }) => fields.kind !== 'Fleet');
  if (otherKind)
    throw new InputError(
      `${otherKind.place}: a step's file may hold a Fleet or plain manifests, but nothing else. Move this ${String(otherKind.fields.kind)} out`,
    );
  const given = await applyOverrides((await loadConfig([pathOf(file)])).fleet ?? own, { values });
  const spec = { ...given, openPlacement: own.openPlacement };
  valueReaders.push(...groupSpecsOf(spec));
  return { spec, fleet: await buildFleet(spec) };
}

function* allOf(action: SingleWrite['action'], group: CheckedGroup): Generator<SingleWrite> {
  const copies = copiesOf(group);
  for (const index of indexesOf(group)) yield { action, group: copies, index };
}
