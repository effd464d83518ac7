import type { Metadata } from '../../api/object.js';
import { isMember, STAGE_ANNOTATION } from '../../fleet/labels.js';

/** The mark names the kind, since controllers copy annotations to what they make. */
export function madeByStage(kind: string, fleet = ''): Record<string, string> {
  return { [STAGE_ANNOTATION]: `${kind}:${fleet}` };
}

/** Whether an object is the fleet's, or was made by one of its Stages. With no fleet named, any will do. */
export function isOurs(kind: string, metadata: Metadata, fleet: string | undefined): boolean {
  const [markedKind, markedFleet] = metadata.annotations?.[STAGE_ANNOTATION]?.split(':') ?? [];
  return isMember(kind, metadata, fleet) || (markedKind === kind && markedFleet === (fleet ?? markedFleet));
}
