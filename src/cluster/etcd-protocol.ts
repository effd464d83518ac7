// The part of etcd's protocol that we use. The field numbers are those of its rpc.proto.
import { PbfReader, PbfWriter } from 'pbf';

/** A write to one key, that holds only while the key is as it was seen. */
export interface GuardedChange {
  key: string;
  /** The revision of the key's last change, which is its object's resourceVersion. 0 for a key that does not exist. */
  seenAt: number;
  /** Without one, the key is deleted. */
  value?: string;
}

const TXN = { compare: 1, success: 2 };
const COMPARE = { target: 2, key: 3, modRevision: 6 };
const TARGET_MOD_REVISION = 2;
const OPERATION = { put: 2, deleteRange: 3 };
/** A put and a delete both start with the key. */
const WRITE = { key: 1, value: 2 };
const REPLY = { header: 1, succeeded: 2 };
const HEADER = { revision: 3 };

export function encodeChange({ key, seenAt, value }: GuardedChange): Uint8Array {
  const writer = new PbfWriter();
  const nest = (field: number, write: () => void): void => writer.writeMessage(field, write, undefined);
  nest(TXN.compare, () => {
    writer.writeVarintField(COMPARE.target, TARGET_MOD_REVISION);
    writer.writeStringField(COMPARE.key, key);
    writer.writeVarintField(COMPARE.modRevision, seenAt);
  });
  nest(TXN.success, () =>
    nest(value === undefined ? OPERATION.deleteRange : OPERATION.put, () => {
      writer.writeStringField(WRITE.key, key);
      if (value !== undefined) writer.writeBytesField(WRITE.value, Buffer.from(value));
    }),
  );
  return writer.finish();
}

/** The revision after the transaction. Nothing, if its guard did not hold. */
export function decodeOutcome(reply: Uint8Array): number | undefined {
  const reader = new PbfReader(reply);
  const outcome = { succeeded: false, revision: 0 };
  const readHeader = (field: number): void => {
    if (field === HEADER.revision) outcome.revision = reader.readVarint();
  };
  reader.readFields((field) => {
    if (field === REPLY.header) reader.readMessage(readHeader, undefined);
    if (field === REPLY.succeeded) outcome.succeeded = reader.readBoolean();
  }, undefined);
  return outcome.succeeded ? outcome.revision : undefined;
}
