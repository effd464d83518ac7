import { isDeepStrictEqual } from 'node:util';
import { keyOf } from '../../api/object.js';
import type { Resource } from '../../api/resource.js';
import { pause } from '../../clock.js';
import { ApiError } from '../http/api-error.js';
import type { Client } from '../http/client.js';
import { type HasMetadata, listWithVersion, type Picker, type Query } from '../list.js';
import { Backoff, type Ending, recoveryFrom } from './recovery.js';
import { watch } from './watch.js';

export interface InformerOptions<Kept> {
  query?: Query;
  /** What the cache holds of an object. Undefined leaves the object out. */
  keep: Picker<Kept>;
  /** For a user who may list but not watch: list over and over, and do not fail. */
  mayPoll?: boolean;
}

export interface Change<Kept> {
  key: string;
  before?: Kept;
  /** Absent when the object is gone, or of no interest any more. */
  now?: Kept;
  /** The object existed before the handler subscribed. */
  isInitial: boolean;
}

export interface Handler<Kept> {
  onChange?: (change: Change<Kept>) => void;
  /** The cache was out of touch from `since` until now, so changes came late, and some may have been skipped. */
  onGap?: (since: number) => void;
  /** Called with an error after which the informer tries again. */
  onTrouble?: (error: ApiError) => void;
}

/** A pause between two watches that is shorter than this loses nothing, and is no gap. */
export const GAP_MS = 1000;

/** A cache of one kind that one list and watch keep equal to the cluster, for any number of handlers. */
export class Informer<Kept> {
  readonly #client: Client;
  readonly #resource: Resource;
  readonly #options: InformerOptions<Kept>;
  readonly #cache = new Map<string, Kept>();
  readonly #hidden = new Map<string, Kept>();
  readonly #handlers: Handler<Kept>[] = [];
  /** Where the next watch starts. Absent when a list must come first. */
  #version: string | undefined;
  #outOfTouchSince: number | undefined;
  #listedAt = 0;

  /** An informer whose cache holds the first list. It changes no more until `follow` is called. */
  static async list<Kept>(
    client: Client,
    resource: Resource,
    options: InformerOptions<Kept>,
  ): Promise<Informer<Kept>> {
    const informer = new Informer(client, resource, options);
    await informer.#relist();
    informer.#outOfTouchSince = performance.now();
    return informer;
  }

  private constructor(client: Client, resource: Resource, options: InformerOptions<Kept>) {
    this.#client = client;
    this.#resource = resource;
    this.#options = options;
  }

  /** By namespace and name. */
  get cache(): ReadonlyMap<string, Kept> {
    return this.#cache;
  }

  /** The objects that `hide` has taken out of the cache. They are kept as current as the rest. */
  get hidden(): ReadonlyMap<string, Kept> {
    return this.#hidden;
  }

  /** Takes an object out of the cache, so that to the handlers it is gone, until it is revealed or really gone. */
  hide(key: string): void {
    const kept = this.#cache.get(key);
    if (kept === undefined) return;
    this.#cache.delete(key);
    this.#hidden.set(key, kept);
    for (const { onChange } of this.#handlers) onChange?.({ key, before: kept, isInitial: false });
  }

  reveal(key: string): void {
    const kept = this.#hidden.get(key);
    if (this.#hidden.delete(key)) this.#update(key, kept);
  }

  /** When the last watch ended, on the monotonic clock. Undefined while one is open. */
  get outOfTouchSince(): number | undefined {
    return this.#outOfTouchSince;
  }

  /** Whether the cache can be taken for the present: a watch is open, or one was, or a list came, a moment ago. */
  get isFresh(): boolean {
    return performance.now() - Math.max(this.#outOfTouchSince ?? Infinity, this.#listedAt) < GAP_MS;
  }

  /** Returns a test of whether the cache has caught up with the cluster as it is now. A watch may lag by seconds. */
  async markPresent(): Promise<() => boolean> {
    const pick = ({ metadata }: HasMetadata): [string, number] => [
      keyOf(metadata),
      Number(metadata.resourceVersion),
    ];
    const query = { ...this.#options.query, metadataOnly: true, fromCache: false };
    const { items, resourceVersion } = await listWithVersion(this.#client, this.#resource, query, pick);
    const versions = new Map(items);
    const newest = items.reduce((most, [, version]) => Math.max(most, version), 0);
    const deleted = [...this.#cache.keys()].filter((key) => !versions.has(key));
    // A list has the resourceVersion of all etcd, which the watch of a kind that rarely changes never reaches.
    return () =>
      Number(this.#version) >= Number(resourceVersion) ||
      (Number(this.#version) >= newest && deleted.every((key) => !this.#cache.has(key)));
  }

  /** The handler first gets all that the cache holds. Handlers are called in the order in which they came. */
  subscribe(handler: Handler<Kept>): void {
    this.#handlers.push(handler);
    for (const [key, now] of this.#cache) handler.onChange?.({ key, now, isInitial: true });
  }

  /** Keeps an index of the cache, and returns a function that looks up the keys under a value. */
  index(valueOf: (kept: Kept) => string): (value: string) => Iterable<string> {
    const index = new Map<string, Set<string>>();
    this.subscribe({
      onChange({ key, before, now }) {
        const [from, to] = [before, now].map((kept) => (kept === undefined ? undefined : valueOf(kept)));
        if (from === to) return;
        if (from !== undefined && index.get(from)?.delete(key) && index.get(from)?.size === 0)
          index.delete(from);
        if (to !== undefined) index.set(to, (index.get(to) ?? new Set<string>()).add(key));
      },
    });
    return (value) => index.get(value) ?? [];
  }

  /** Watches until the client's signal fires. It fails only for want of permission. */
  async follow(): Promise<void> {
    const { signal } = this.#client;
    const backoff = new Backoff();
    while (!signal?.aborted) {
      const hasListed = this.#version === undefined;
      const { error, ...ending } = await this.#watchOnce();
      if (signal?.aborted) return;
      if (error?.status === 403) {
        if (!this.#options.mayPoll || this.#version === undefined) throw error;
        this.#version = undefined;
        await pause(Math.min(Math.max(250, 3 * ending.lastedMs), GAP_MS / 2), signal);
        continue;
      }
      if (error && error.status !== 410) for (const { onTrouble } of this.#handlers) onTrouble?.(error);
      const { relist, backOff } = recoveryFrom({ ...ending, hasListed, status: error?.status });
      if (relist) this.#version = undefined;
      // An attempt that took long has waited already: a request is retried for a minute before it fails.
      if (backOff) await pause(Math.max(0, backoff.next(performance.now()) - ending.lastedMs), signal);
    }
  }

  async #watchOnce(): Promise<Omit<Ending, 'status'> & { error?: ApiError }> {
    const { query = {}, keep } = this.#options;
    const started = performance.now();
    const since = this.#outOfTouchSince;
    let events = 0;
    try {
      const hasMissedChanges = this.#version === undefined && (await this.#relist());
      await watch(this.#client, this.#resource, query, this.#version ?? '', {
        onOpen: () => this.#regainTouch(hasMissedChanges),
        onEvent: ({ type, object }) => {
          events++;
          this.#version = object.metadata.resourceVersion;
          if (type === 'BOOKMARK') return;
          this.#update(keyOf(object.metadata), type === 'DELETED' ? undefined : keep(object as never));
        },
      });
      return { events, lastedMs: performance.now() - started };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // A watch that fails at once with no event does not end the gap.
      if (events === 0 && performance.now() - started < GAP_MS) this.#outOfTouchSince = since;
      return { events, lastedMs: performance.now() - started, error };
    } finally {
      this.#outOfTouchSince ??= performance.now();
    }
  }

  #regainTouch(hasMissedChanges: boolean): void {
    const since = this.#outOfTouchSince ?? performance.now();
    this.#outOfTouchSince = undefined;
    if (hasMissedChanges || performance.now() - since > GAP_MS)
      for (const { onGap } of this.#handlers) onGap?.(since);
  }

  /** Lists again, and returns whether the list differed from the cache. */
  async #relist(): Promise<boolean> {
    const { query = {}, keep } = this.#options;
    const { items, resourceVersion } = await listWithVersion(
      this.#client,
      this.#resource,
      // A later list must not go back behind what the cache has shown.
      { ...query, fromCache: query.fromCache && this.#listedAt === 0 },
      (object: HasMetadata) => {
        const kept = keep(object as never);
        return kept === undefined ? undefined : ([keyOf(object.metadata), kept] as const);
      },
    );
    // Handlers hear of new objects last, since they are often the answer to what became of the old ones.
    const fresh = new Map(items);
    const added = items.filter(([key]) => !this.#cache.has(key));
    const differs =
      added.some(([key]) => !this.#hidden.has(key)) ||
      [...this.#cache].some(([key, kept]) => !isDeepStrictEqual(kept, fresh.get(key)));
    for (const key of [...this.#cache.keys(), ...this.#hidden.keys()]) this.#update(key, fresh.get(key));
    for (const [key, kept] of added) this.#update(key, kept);
    this.#listedAt = performance.now();
    this.#version = resourceVersion;
    return differs;
  }

  #update(key: string, now: Kept | undefined): void {
    if (this.#hidden.delete(key)) {
      if (now !== undefined) this.#hidden.set(key, now);
      return;
    }
    const before = this.#cache.get(key);
    if (now === undefined && before === undefined) return;
    if (now === undefined) this.#cache.delete(key);
    else this.#cache.set(key, now);
    for (const { onChange } of this.#handlers) onChange?.({ key, before, now, isInitial: false });
  }
}
