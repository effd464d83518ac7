import Handlebars from 'handlebars';
import { checkExtent } from './extent.js';

/** The paths under `values` that a template names, in whatever branch. An empty path stands for all of them. */
export function valuePathsIn(source: string): string[][] {
  const paths: string[][] = [];
  const visitor = new Handlebars.Visitor();
  visitor.PathExpression = ({ parts }) => {
    // What comes before `values` is a way up to the root, such as `@root`.
    if (parts.includes('values')) paths.push(parts.slice(parts.indexOf('values') + 1));
  };
  visitor.StringLiteral = ({ value }) => {
    if (value === 'values') paths.push([]);
  };
  try {
    checkExtent(source, String);
    visitor.accept(Handlebars.parse(source));
    return paths;
  } catch {
    // A syntax error is left to the compiler, whose message is better.
    return [[]];
  }
}
