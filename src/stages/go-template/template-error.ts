import { InputError } from '../../errors.js';

/** A mistake in a template, or in what it was given. */
export class TemplateError extends InputError {
  /** Where in the template's text. */
  readonly offset: number;

  constructor(problem: string, offset: number) {
    super(problem);
    this.offset = offset;
  }
}
