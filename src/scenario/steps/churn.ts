import type { StepFields } from '../../config/scenario-schema.js';
import { formatCount } from '../../message.js';
import type { PlanContext, Step } from '../step.js';
import { planRounds } from './rounds.js';

export function churnStep(churn: NonNullable<StepFields['churn']>, { planned, round }: PlanContext): Step {
  const { members, fleet } = planned.find(churn.group);
  const working = members.filter(({ isFailed, isDrained }) => !isFailed && !isDrained);
  const rounds = planRounds(churn, working, `${fleet.seed} churn ${churn.group}${round}`);
  return {
    what: `churn ${formatCount(rounds.size)} of ${churn.group} every ${churn.every}`,
    perform: (context) => rounds.perform(context, (member) => context.copies.writeOf('recreate', member)),
  };
}
