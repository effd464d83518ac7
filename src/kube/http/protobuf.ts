import { PbfReader } from 'pbf';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const MAGIC = Buffer.from('k8s\0');
/** Field numbers, from the `generated.proto` files of k8s.io/apimachinery. */
const [ENVELOPE_RAW, STATUS_MESSAGE, OBJECT_METADATA, METADATA_VERSION] = [2, 3, 1, 6];

/** The message of a Status in Kubernetes' protobuf envelope. Nothing, if the bytes are anything else. */
export function statusMessageOf(body: Buffer): string | undefined {
  return textAt(body, [ENVELOPE_RAW, STATUS_MESSAGE]);
}

/** As `statusMessageOf`, for the resourceVersion of an object. */
export function resourceVersionOf(body: Buffer): string | undefined {
  return textAt(body, [ENVELOPE_RAW, OBJECT_METADATA, METADATA_VERSION]);
}

function textAt(body: Buffer, path: number[]): string | undefined {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) return undefined;
  try {
    const inner = (message: Buffer | undefined, field: number): Buffer | undefined =>
      message && bytesAt(message, field);
    return path.reduce(inner, body.subarray(MAGIC.length))?.toString();
  } catch {
    return undefined;
  }
}

function bytesAt(message: Buffer, field: number): Buffer | undefined {
  return new PbfReader(message).readFields<{ bytes?: Buffer }>((tag, found, reader) => {
    if (tag === field) found.bytes = Buffer.from(reader.readBytes());
  }, {}).bytes;
}
