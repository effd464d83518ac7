import { PbfReader } from 'pbf';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const MAGIC = Buffer.from('k8s\0');
/** Field numbers, from the `generated.proto` files of k8s.io/apimachinery. */
const [ENVELOPE_RAW, STATUS_MESSAGE] = [2, 3];

/** The message of a Status in Kubernetes' protobuf envelope. Nothing, if the bytes are anything else. */
export function statusMessageOf(body: Buffer): string | undefined {
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) return undefined;
  try {
    const status = bytesAt(body.subarray(MAGIC.length), ENVELOPE_RAW);
    return status && bytesAt(status, STATUS_MESSAGE)?.toString();
  } catch {
    return undefined;
  }
}

function bytesAt(message: Buffer, field: number): Buffer | undefined {
  return new PbfReader(message).readFields<{ bytes?: Buffer }>((tag, found, reader) => {
    if (tag === field) found.bytes = Buffer.from(reader.readBytes());
  }, {}).bytes;
}
