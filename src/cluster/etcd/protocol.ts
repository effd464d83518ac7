// The part of etcd's protocol that we use. The field numbers are those of its rpc.proto and kv.proto.
import { PbfReader, PbfWriter } from 'pbf';

export interface KeyValue {
  key: string;
  value: Buffer;
}

/** A put, the deletion of a key, or the deletion of all from `key` up to `end`. */
export type Write = KeyValue | { key: string; end?: string };

export interface Transaction {
  writes: Write[];
  /** The writes are made only if this key's last change was at this revision. A revision of 0 means that the key is absent. */
  guard?: { key: string; revision: number };
}

export interface RangeQuery {
  key: string;
  end: string;
  limit: number;
  /** The revision to read at, or 0 for the latest. */
  revision: number;
}

export interface RangePage {
  revision: number;
  entries: (KeyValue & { expires: boolean })[];
  hasMore: boolean;
}

const TXN = { compare: 1, success: 2 };
const COMPARE = { target: 2, key: 3, modRevision: 6 };
const TARGET_MOD_REVISION = 2;
const OPERATION = { put: 2, deleteRange: 3 };
const PUT = { key: 1, value: 2 };
/** A deletion names its keys as a query does. */
const RANGE = { key: 1, end: 2, limit: 3, revision: 4 };
const COMPACTION = { revision: 1 };

const HEADER = { revision: 3 };
const TXN_REPLY = { header: 1, succeeded: 2 };
const RANGE_REPLY = { header: 1, entry: 2, more: 3 };
const ENTRY = { key: 1, value: 5, lease: 6 };

export function encodeTransaction({ guard, writes }: Transaction): Uint8Array {
  const writer = new PbfWriter();
  const nest = (field: number, write: () => void): void => writer.writeMessage(field, write, undefined);
  if (guard) {
    nest(TXN.compare, () => {
      writer.writeVarintField(COMPARE.target, TARGET_MOD_REVISION);
      writer.writeStringField(COMPARE.key, guard.key);
      writer.writeVarintField(COMPARE.modRevision, guard.revision);
    });
  }
  for (const write of writes) {
    nest(TXN.success, () =>
      nest('value' in write ? OPERATION.put : OPERATION.deleteRange, () => {
        writer.writeStringField(PUT.key, write.key);
        if ('value' in write) writer.writeBytesField(PUT.value, write.value);
        else if (write.end) writer.writeStringField(RANGE.end, write.end);
      }),
    );
  }
  return writer.finish();
}

/** The revision after a transaction. Undefined if its guard did not hold. */
export function decodeOutcome(reply: Uint8Array): number | undefined {
  const outcome = { succeeded: false, revision: 0 };
  new PbfReader(reply).readFields((field, _, reader) => {
    if (field === TXN_REPLY.header) outcome.revision = readRevision(reader);
    if (field === TXN_REPLY.succeeded) outcome.succeeded = reader.readBoolean();
  }, undefined);
  return outcome.succeeded ? outcome.revision : undefined;
}

export function encodeRange({ key, end, limit, revision }: RangeQuery): Uint8Array {
  const writer = new PbfWriter();
  writer.writeStringField(RANGE.key, key);
  writer.writeStringField(RANGE.end, end);
  writer.writeVarintField(RANGE.limit, limit);
  writer.writeVarintField(RANGE.revision, revision);
  return writer.finish();
}

export function decodeRange(reply: Uint8Array): RangePage {
  return new PbfReader(reply).readFields<RangePage>(
    (field, page, reader) => {
      if (field === RANGE_REPLY.header) page.revision = readRevision(reader);
      if (field === RANGE_REPLY.entry) page.entries.push(readEntry(reader));
      if (field === RANGE_REPLY.more) page.hasMore = reader.readBoolean();
    },
    { revision: 0, entries: [], hasMore: false },
  );
}

export function encodeCompaction(revision: number): Uint8Array {
  const writer = new PbfWriter();
  writer.writeVarintField(COMPACTION.revision, revision);
  return writer.finish();
}

function readRevision(reader: PbfReader): number {
  return reader.readMessage(
    (field, header) => {
      if (field === HEADER.revision) header.revision = reader.readVarint();
    },
    { revision: 0 },
  ).revision;
}

function readEntry(reader: PbfReader): RangePage['entries'][number] {
  return reader.readMessage<RangePage['entries'][number]>(
    (field, entry) => {
      if (field === ENTRY.key) entry.key = reader.readString();
      if (field === ENTRY.value) entry.value = Buffer.from(reader.readBytes());
      if (field === ENTRY.lease) entry.expires = true;
    },
    { key: '', value: Buffer.alloc(0), expires: false },
  );
}
