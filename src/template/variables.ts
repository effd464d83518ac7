import Handlebars from 'handlebars';
import { checkExtent } from './extent.js';

/** The paths under `values` that a template names, in whatever branch. An empty path stands for all of them. */
export function valuePathsIn(source: string): string[][] {
  const paths: string[][] = [];
  const visitor = new Handlebars.Visitor();
  visitor.PathExpression = ({ parts }) => {
    // What comes before it is a way up, such as `@root`.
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
    // Compiling the template gives the better message.
    return [[]];
  }
}
