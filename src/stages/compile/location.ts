import { InputError, locate } from '../../errors.js';
import type { Path, SourceDocument } from '../../yaml/document.js';

/** A part of a Stage's document, for saying where a mistake is: at load, and later when it fails on an object. */
export class FieldLocation {
  readonly #document: SourceDocument;
  readonly #path: Path;

  constructor(document: SourceDocument, path: Path = []) {
    this.#document = document;
    this.#path = path;
  }

  in(...steps: Path): FieldLocation {
    return new FieldLocation(this.#document, [...this.#path, ...steps]);
  }

  error(problem: string): InputError {
    return new InputError(`${this.#document.place(this.#path)}: ${problem}`);
  }

  /** For a mistake at an offset of the text that stands here. */
  errorIn(text: string, offset: number, problem: string): InputError {
    const lines = text.slice(0, offset).split('\n');
    const position = { line: lines.length, col: (lines.at(-1)?.length ?? 0) + 1 };
    return new InputError(`${this.#document.place(this.#path, position)}: ${problem}`);
  }

  /** Compiles what stands here. The mistakes of both the compiler and its result name the spot. */
  async compile<Args extends unknown[], Result>(
    compiler: () => Promise<(...args: Args) => Result>,
  ): Promise<(...args: Args) => Result> {
    const located = (error: unknown): never => {
      throw locate(this.#document.place(this.#path), error);
    };
    const compiled = await compiler().catch(located);
    return (...args) => {
      try {
        return compiled(...args);
      } catch (error) {
        return located(error);
      }
    };
  }
}
