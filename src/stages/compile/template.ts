import { parseDocument } from 'yaml';
import { messageOf } from '../../errors.js';
import { KUBECTL_YAML } from '../../yaml/kubectl.js';
import type { Functions } from '../go-template/function.js';
import { compileGoTemplate } from '../go-template/go-template.js';
import { TemplateError } from '../go-template/template-error.js';
import type { FieldLocation } from './location.js';
import type { TemplateContext } from './template-functions.js';

/** The data that a template prints for an object. It is null if the template prints nothing. */
export type Render = (object: object, context: TemplateContext) => unknown;

export function compileStageTemplate(
  source: string,
  functions: Functions<TemplateContext>,
  spot: FieldLocation,
): Render {
  const trimmed = source.trim();
  const located = <T>(action: () => T): T => {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      throw spot.errorIn(source, source.indexOf(trimmed) + error.offset, error.message);
    }
  };
  const template = located(() => compileGoTemplate(trimmed, functions));
  return (object, context) => {
    const printed = located(() => template(object, context));
    try {
      return readPrinted(printed);
    } catch (error) {
      throw spot.error(`what the template printed is not valid YAML: ${messageOf(error)}`);
    }
  };
}

function readPrinted(text: string): unknown {
  // As in kwok, the later of two equal keys wins. A pretty error would quote the text, which may hold a secret.
  const document = parseDocument(text, { ...KUBECTL_YAML, uniqueKeys: false, prettyErrors: false });
  const [problem] = document.errors;
  if (problem) throw problem;
  return document.toJS();
}
