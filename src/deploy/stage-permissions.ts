import { apiGroupOf, STAGES } from '../api/resource.js';
import { followsStages, type SimulationConfig } from '../config/kubelet-settings.js';
import { type StageSpec, type Target, targetOf } from '../stages/compile/schema.js';
import { type Step, stepsOf } from '../stages/compile/steps.js';
import { mergeRules, type Rule, rule, ruleForKind } from './rule.js';

const EVENT_RULE = rule('', 'events', ['create', 'patch']);

/** What the Stages of the files need. For those that are yet to come to the cluster, only what is usual for pods and nodes. */
export function rulesForStages(config: SimulationConfig): Rule[] {
  const forObjects = [
    rule(apiGroupOf(STAGES.apiVersion), STAGES.plural, ['list', 'watch']),
    rule('', 'pods', ['patch']),
    EVENT_RULE,
  ];
  return mergeRules([
    ...(followsStages(config) ? forObjects : []),
    ...(config.stages ?? []).flatMap(({ spec }) => rulesFor(spec)),
  ]);
}

function rulesFor(spec: StageSpec): Rule[] {
  const target = targetOf(spec);
  return [
    ruleForKind(target, ['list', 'watch']),
    ...stepsOf(spec).flatMap((step) => rulesForStep(target, step)),
  ];
}

function rulesForStep(target: Target, { event, finalizers, delete: deletes, patch, apply }: Step): Rule[] {
  const user = (patch ?? apply)?.impersonation?.username;
  const applied = apply && targetIn(apply.template);
  const toRead = applied ? [ruleForKind(applied, ['get'])] : [];
  if (user) return [impersonating(user), ...toRead];
  if (event) return [EVENT_RULE];
  if (deletes) return [ruleForKind(target, ['delete'])];
  if (finalizers ?? patch) return [ruleForKind(target, ['patch'], patch?.subresource)];
  const verbs = apply?.subresource ? ['patch'] : ['create', 'patch'];
  return applied ? [...toRead, ruleForKind(applied, verbs, apply.subresource)] : [];
}

/** Nothing, if the template works its kind out. */
function targetIn(template: string): Target | undefined {
  const [apiVersion, kind] = ['apiVersion', 'kind'].map(
    (field) => new RegExp(`^${field}: *["']?([\\w./-]+)["']? *$`, 'm').exec(template)?.[1],
  );
  return apiVersion && kind ? { apiVersion, kind } : undefined;
}

function impersonating(user: string): Rule {
  const [, account] = /^system:serviceaccount:[^:]+:(.+)$/.exec(user) ?? [];
  return {
    ...rule('', account ? 'serviceaccounts' : 'users', ['impersonate']),
    resourceNames: [account ?? user],
  };
}
