import { save } from './files.js';

const NAMESPACE = 'apiVersion: v1\nkind: Namespace\nmetadata: { name: "{{name}}" }';
export const configMapText = (name = 'settings', data = 'revision: "{{default values.revision 0}}"') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: "${name}" }\ndata:\n  ${data}`;
export const deploymentText = (
  replicas = '{{default values.replicas 1}}',
  name = 'web',
) => `apiVersion: apps/v1
kind: Deployment
metadata: { name: "${name}" }
spec:
  replicas: ${replicas}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: web }] }`;

let saved = 0;
export const saveDocuments = (...documents) =>
  save(`documents-${saved++}.hbs`, `${documents.join('\n---\n')}\n`);

/** A group whose copies have a Namespace and these documents. */
export const tenants = (count, documents = [deploymentText(), configMapText()], more = {}) => ({
  name: 'tenant',
  count,
  template: saveDocuments(NAMESPACE, ...documents),
  ...more,
});
