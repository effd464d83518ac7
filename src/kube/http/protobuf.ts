import { PbfReader } from 'pbf';
import { tryOr } from '../../errors.js';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const MAGIC = Buffer.from('k8s\0');
/** Field numbers, from the `generated.proto` files of k8s.io/apimachinery. */
const [ENVELOPE_RAW, STATUS_MESSAGE, OBJECT_METADATA, METADATA_VERSION] = [2, 3, 1, 6];

/** The message of a Status in Kubernetes' protobuf envelope. Undefined if the bytes are anything else. */
export function statusMessageOf(body: Buffer): string | undefined {
  return textAt(body, [ENVELOPE_RAW, STATUS_MESSAGE]);
}

/** As `statusMessageOf`, for the resourceVersion of an object. */
export function resourceVersionOf(body: Buffer): string | undefined {
  return textAt(body, [ENVELOPE_RAW, OBJECT_METADATA, METADATA_VERSION]);
}

function textAt(body: Buffer, path: number[]): string | undefined {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) return undefined;
  const inner = (message: Buffer | undefined, field: number): Buffer | undefined =>
    message && bytesAt(message, field);
  return tryOr(undefined, () => path.reduce(inner, body.subarray(MAGIC.length))?.toString());
}

function bytesAt(message: Buffer, field: number): Buffer | undefined {
  return new PbfReader(message).readFields<{ bytes?: Buffer }>((tag, found, reader) => {
    if (tag === field) found.bytes = Buffer.from(reader.readBytes());
  }, {}).bytes;
}
