import type { Addon } from '../../config/addons.js';
import type { PodContext } from '../context.js';
import { registerMetricsApi } from './api-service.js';
import { type Endpoint, serveEndpoint } from './endpoint.js';
import { EventRecorder } from './event-recorder.js';
import { startLoadBalancerController } from './load-balancer.js';
import { logRoute } from './logs.js';
import { metricsRoute } from './metrics-api.js';
import { reportPodEvents } from './pod-events.js';
import { startStorageController } from './storage.js';

/** Starts a controller or a route for each addon. `endpoint` is given if any of them needs it. */
export async function startAddons(
  context: PodContext,
  addons: Addon[],

  endpoint: Endpoint | undefined,
): Promise<void> {
  const has = (addon: Addon): boolean => addons.includes(addon);
  const recorder = has('events') ? new EventRecorder(context) : undefined;
  if (recorder) reportPodEvents(context, recorder);
  if (has('storage')) await startStorageController(context, recorder);
  if (has('load-balancer')) await startLoadBalancerController(context);
  if (!endpoint) return;

  const routes = [
    ...(has('logs') ? [logRoute(context)] : []),
    ...(has('metrics') ? [metricsRoute(context)] : []),
  ];
  await serveEndpoint(endpoint, routes, context.client.signal);
  if (has('metrics')) await registerMetricsApi(context, endpoint);
}
