import { typeId } from '../../api/object.js';
import { groupBy } from '../../maps.js';
import { inlineDocument } from '../../yaml/document.js';
import type { StageDocument, ResourceRef } from '../compile/schema.js';
import type { Stage } from '../compile/stage.js';

/** The Stages in force: those of the files, and those in the cluster, which win where name and kind are the same. */
export class StageSet {
  readonly #given: Stage[];
  readonly #listeners = new Set<() => void>();
  #byTarget = new Map<string, Stage[]>();

  static async of(documents: StageDocument[]): Promise<StageSet> {
    return new StageSet(await Promise.all(documents.map(compileNamed)));
  }

  private constructor(given: Stage[]) {
    this.#given = given;
    this.replaceObjects([]);
  }

  get targets(): ResourceRef[] {
    return [...this.#byTarget.values()].flatMap(([first]) => first?.target ?? []);
  }

  /** The Stages of a kind in the order of their names, so that a seed picks the same one however they were loaded. */
  for(target: ResourceRef): readonly Stage[] {
    return this.#byTarget.get(typeId(target)) ?? [];
  }

  governs(target: ResourceRef): boolean {
    return this.#byTarget.has(typeId(target));
  }

  /** Calls the listener on each change, until the returned function is called. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  replaceObjects(stages: Stage[]): void {
    const latest = new Map(
      [...this.#given, ...stages].map((stage) => [`${typeId(stage.target)} ${stage.name}`, stage]),
    );
    const sorted = [...latest.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#byTarget = groupBy(sorted, ({ target }) => typeId(target));
    for (const listener of this.#listeners) listener();
  }
}

/** Compiles a Stage that has no file, so that its mistakes are placed by its name. */
export async function compileNamed(document: { metadata: { name: string } }): Promise<Stage> {
  const { compileStage } = await import('../compile/stage.js');
  return compileStage(inlineDocument(document, `Stage "${document.metadata.name}"`));
}
