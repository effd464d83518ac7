import { apiGroupOf, STAGES } from '../api/resource.js';
import { followsStages, type KubeletSettings } from '../config/kubelet-settings.js';
import {
  type StageSpec,
  type ResourceRef,
  resourceRefOf,
  type StageStep,
  stepsOf,
} from '../stages/compile/schema.js';
import { mergeRules, type PolicyRule, rule, ruleForKind } from './rule.js';

const EVENT_RULE = rule('', 'events', ['create', 'patch']);

/** The RBAC rules that the files' Stages need. Stages from the cluster get only what is usual for pods and nodes. */
export function rulesForStages(config: KubeletSettings): PolicyRule[] {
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

function rulesFor(spec: StageSpec): PolicyRule[] {
  const target = resourceRefOf(spec);
  return [
    ruleForKind(target, ['list', 'watch']),
    ...stepsOf(spec).flatMap((step) => rulesForStep(target, step)),
  ];
}

function rulesForStep(
  target: ResourceRef,
  { event, finalizers, delete: deletes, patch, apply }: StageStep,
): PolicyRule[] {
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

/** The kind that a template creates, or undefined if an expression decides that. */
function targetIn(template: string): ResourceRef | undefined {
  const [apiVersion, kind] = ['apiVersion', 'kind'].map(
    (field) => new RegExp(`^${field}: *["']?([\\w./-]+)["']? *$`, 'm').exec(template)?.[1],
  );
  return apiVersion && kind ? { apiVersion, kind } : undefined;
}

function impersonating(user: string): PolicyRule {
  const [, account] = /^system:serviceaccount:[^:]+:(.+)$/.exec(user) ?? [];
  return {
    ...rule('', account ? 'serviceaccounts' : 'users', ['impersonate']),
    resourceNames: [account ?? user],
  };
}
