import { stringify } from 'yaml';

/** YAML for people to read and keep, quoted wherever YAML 1.1 would misread. */
export function formatDocuments(documents: object[]): string {
  return documents
    .map((document) =>
      stringify(document, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 }),
    )
    .join('---\n');
}
