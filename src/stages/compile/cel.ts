import { Environment } from '@marcbachmann/cel-js';
import { Duration, UnsignedInt } from '@marcbachmann/cel-js/evaluator';
import { quantityAsNumber } from '../../api/quantity.js';
import { InputError, messageOf } from '../../errors.js';
import { fieldsOf } from '../../maps.js';
import type { CallContext } from '../go-template/function.js';
import { withTimeLimit } from './time-limit.js';

/** Any sort of number comes out as a number, and a duration as its nanoseconds, as in Go. */
export type CelProgram = (object: object, moment: CallContext) => unknown;

/** The CEL macros and functions whose time is not bounded by the size of the expression and the object. */
const MAY_RUN_LONG = /\b(all|exists|exists_one|map|filter|bind|matches)\s*\(/;

/** Compiles a CEL expression, in which the object is `self`. `isTest` refuses one that can never be true or false. */
export function compileCel(expression: string, isTest = false): CelProgram {
  let moment: CallContext;
  const environment = createEnvironment(() => moment);
  const { error, type } = environment.check(expression);
  if (error) throw new InputError(`not valid CEL: ${error.summary}`);
  if (isTest && type !== 'bool' && type !== 'dyn')
    throw new InputError(`expected CEL that gives true or false, but this gives ${String(type)}`);
  const evaluate = environment.parse(expression);

  const program: CelProgram = (self, now) => {
    moment = now;
    try {
      return plain(evaluate({ self }));
    } catch (cause) {
      const { summary } = fieldsOf(cause);
      throw new InputError(typeof summary === 'string' ? summary : messageOf(cause), { cause });
    }
  };
  return MAY_RUN_LONG.test(expression) ? withTimeLimit(program) : program;
}

function plain(value: unknown): unknown {
  if (value instanceof Duration) return Number(value) * 1e6;
  return typeof value === 'bigint' || value instanceof UnsignedInt ? Number(value) : value;
}

function createEnvironment(moment: () => CallContext): Environment {
  const environment = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
    .registerVariable('self', 'dyn')
    .registerType('Quantity', Quantity)
    .registerFunction('Now(): google.protobuf.Timestamp', () => moment().now)
    .registerFunction('Rand(): double', () => moment().random());
  const alsoAsMethod = (name: string, from: string, to: string, body: (value: never) => unknown): void => {
    environment.registerFunction(`${name}(${from}): ${to}`, body);
    environment.registerFunction(`${from}.${name}(): ${to}`, body);
  };
  alsoAsMethod('UnixSecond', 'google.protobuf.Timestamp', 'double', (time: Date) => time.getTime() / 1000);
  alsoAsMethod('SinceSecond', 'map', 'double', ({ metadata }: { metadata: unknown }) => {
    const created = Date.parse(String(fieldsOf(metadata).creationTimestamp));
    return (moment().now.getTime() - created) / 1000;
  });
  alsoAsMethod('Quantity', 'string', 'Quantity', (text: string) => new Quantity(quantityAsNumber(text)));
  registerArithmetic(environment);
  return environment;
}

class Quantity {
  /** Rounded to the billionths that Kubernetes keeps, so that 100m + 200m is 300m. */
  readonly amount: number;

  constructor(amount: number) {
    this.amount = Number(amount.toFixed(9));
  }
}

function registerArithmetic(environment: Environment): void {
  const between: Record<string, (a: number, b: number) => boolean | Quantity> = {
    '==': (a, b) => a === b,
    '<': (a, b) => a < b,
    '<=': (a, b) => a <= b,
    '>': (a, b) => a > b,
    '>=': (a, b) => a >= b,
    '+': (a, b) => new Quantity(a + b),
    '-': (a, b) => new Quantity(a - b),
  };
  for (const [operator, body] of Object.entries(between))
    environment.registerOperator(`Quantity ${operator} Quantity`, (a: Quantity, b: Quantity) =>
      body(a.amount, b.amount),
    );
  type Factor = number | bigint;
  for (const type of ['int', 'double'])
    environment
      .registerOperator(`Quantity * ${type}`, (a: Quantity, b: Factor) => new Quantity(a.amount * Number(b)))
      .registerOperator(`Quantity / ${type}`, (a: Quantity, b: Factor) => new Quantity(a.amount / Number(b)));
  environment
    .registerOperator('-Quantity', ({ amount }: Quantity) => new Quantity(-amount))
    .registerFunction('double(Quantity): double', ({ amount }: Quantity) => amount);
}
