// What a script would do today: the generated API of @kubernetes/client-node, under p-limit.
import { readFileSync } from 'node:fs';
import { Agent, type AgentOptions } from 'node:https';
import {
  createConfiguration,
  ServerConfiguration,
  type RequestContext,
  CoreV1Api,
  KubeConfig,
  type V1Node,
} from '@kubernetes/client-node';
import pLimit from 'p-limit';

const [kubeconfig = '', file = ''] = process.argv.slice(2);
const config = new KubeConfig();
config.loadFromFile(kubeconfig);
// By itself the client makes an agent, and so a connection, for each request. A script can give it one that keeps them.
const options: AgentOptions = {};
await config.applyToHTTPSOptions(options);
const agent = new Agent({ ...options, keepAlive: true });
const applySecurityAuthentication = (request: RequestContext): void => request.setAgent(agent);
const api = new CoreV1Api(
  createConfiguration({
    baseServer: new ServerConfiguration(config.getCurrentCluster()?.server ?? '', {}),
    authMethods: { default: { getName: () => 'kept-alive', applySecurityAuthentication } },
  }),
);
const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
await pLimit(64).map(lines, async (line) => {
  await api.createNode({ body: JSON.parse(line) as V1Node });
});
