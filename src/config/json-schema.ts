import * as z from 'zod';
import { stageSchema } from '../stages/compile/schema.js';
import { fleetSchema } from './fleet/schema.js';
import { componentPatchSchema, kwokctlSchema, kwokSchema } from './kwok/schema.js';
import { lifecycleSchema } from './lifecycle-schema.js';
import { scenarioSchema } from './scenario-schema.js';
import { SCHEDULER_KIND } from './scheduler.js';

/** The JSON Schema of a config's documents, for editors. In kwok's configurations and the scheduler's, any field may stand. */
export function configJsonSchema(): object {
  const kwoks = (kind: string, options: z.ZodObject): z.ZodObject =>
    z.looseObject({
      kind: z.literal(kind),
      options: options.loose().optional(),
      spec: options.loose().optional(),
    });
  const others = [
    kwoks('KwokConfiguration', kwokSchema),
    kwoks('KwokctlConfiguration', kwokctlSchema).extend({
      componentsPatches: z.array(componentPatchSchema.loose()).optional(),
    }),
    z.looseObject({ kind: z.literal(SCHEDULER_KIND) }),
  ];
  const documents = z
    .union([fleetSchema, scenarioSchema, lifecycleSchema, stageSchema, ...others])
    .meta({ title: 'fake-nodes config' });
  return z.toJSONSchema(documents, { io: 'input', target: 'draft-7' });
}
