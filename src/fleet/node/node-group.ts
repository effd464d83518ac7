import type { TextMap } from '../../api/object.js';
import { type Taint, taintId } from '../../api/placement.js';
import { ARCH_LABEL, OS_LABEL, platformOf } from '../../api/platform.js';
import { type FleetSpec, type NodeGroupSpec, placeOf } from '../../config/fleet/spec.js';
import { findPreset, labelsOfPreset } from '../../config/machines/presets.js';
import { withProvider } from '../../config/machines/providers.js';
import { at, InputError } from '../../errors.js';
import { type Fields, fieldsOf, itemsOf, omit } from '../../maps.js';
import { message, type Warn } from '../../message.js';
import { createRenderer, type Group } from '../group.js';
import {
  DEVICES_ANNOTATION,
  FAILED_ANNOTATION,
  FAILURE_ANNOTATION,
  LEASE_ANNOTATION,
  PRICE_LABEL,
  REGION_LABEL,
  ZONE_LABEL,
} from '../labels.js';
import { type Draft, markNode } from '../ownership.js';
import { padderFor } from '../padding.js';
import { recordDevices } from './devices.js';
import { isFailed } from './failure.js';
import { type NodeNetwork, planNetwork } from './network.js';
import { planResources } from './node-resources.js';

export async function nodeGroup(given: NodeGroupSpec, fleet: FleetSpec, warn: Warn): Promise<Group> {
  const { preset: presetName } = given;
  const preset =
    presetName === undefined ? undefined : at(placeOf(given, 'preset'), () => findPreset(presetName));
  const spec = at(placeOf(given, 'provider'), () => withProvider(given, preset));
  const renderer = await createRenderer(spec, fleet, 'Node', warn);
  const lastName = renderer.nameAt(Math.max(0, spec.count - 1));
  if (lastName.length > 63)
    throw new InputError(
      `${placeOf(spec, 'name')}: the node name "${lastName}" is longer than 63 characters. Shorten the name of the fleet or the group`,
    );

  const { kubeletConfiguration: kubelet, kubeProxyConfiguration } = spec;
  const resources = planResources(spec, preset?.capacity);
  const { capacity, allocatable } = resources;
  const devices = spec.devices?.length ? recordDevices(spec.devices) : undefined;
  const networkAt = planNetwork(spec);
  if (spec.providerID?.includes('{{') === false)
    throw new InputError(
      `${placeOf(spec, 'providerID')}: every node would have the same one. Put {{name}} or {{index}} in it`,
    );
  const providerIdAt =
    spec.providerID === undefined ? undefined : renderer.compileField(spec.providerID, 'providerID');
  const pad = padderFor(spec.size);
  const taints = uniqueTaints([...(kubelet?.registerWithTaints ?? []), ...(spec.taints ?? [])]);
  const locations = (spec.zones ?? [undefined]).map((zone) => {
    const region = spec.region ?? (zone && regionOf(zone));
    const labels: TextMap = {
      ...(preset && labelsOfPreset(preset)),
      ...(region && { [REGION_LABEL]: region }),
      ...(zone && { [ZONE_LABEL]: zone }),
    };
    return { zone, region, labels };
  });

  return {
    ...renderer,
    varies: renderer.varies || providerIdAt !== undefined,
    objectAt(index, values) {
      const { zone, region, labels } = locations[index % locations.length] ?? {};
      const network = networkAt(index);
      const { podCIDRs, internalIPs } = network;
      const node = renderer.draftAt(
        index,
        {
          zone,
          region,
          capacity,
          allocatable,
          taints,
          podCIDRs,
          internalIPs,
          podCIDR: podCIDRs[0],
          internalIP: internalIPs[0],
          kubeletConfiguration: kubelet,
          kubeProxyConfiguration,
          kubeletVersion: spec.kubeletVersion,
          values,
        },
        labels,
      );
      if (spec.template !== undefined) {
        dropIdentity(node, renderer.source, (what) => warn(message`${renderer.origin}: ${what}`));
        alignPlatform(node);
      }
      node.spec = {
        ...nodeSpec(fieldsOf(node.spec), taints, network),
        ...(providerIdAt && { providerID: providerIdAt(index, { zone, region }) }),
      };
      if (spec.price !== undefined) node.metadata.labels[PRICE_LABEL] = String(spec.price);
      node.status = {
        ...fieldsOf(node.status),
        ...resources.over(fieldsOf(node.status)),
        ...statedStatus(node, spec, network),
      };
      if (kubelet?.nodeLeaseDurationSeconds)
        node.metadata.annotations[LEASE_ANNOTATION] = String(kubelet.nodeLeaseDurationSeconds);
      if (devices) node.metadata.annotations[DEVICES_ANNOTATION] = devices;
      pad?.(node);
      return markNode(node, fleet.name, spec.name, spec.fakeTaint ?? true);
    },
  };
}

/** `eu-west-1a` on AWS, `us-central1-a` on Google Cloud, `eastus-1` on Azure. */
export function regionOf(zone: string): string | undefined {
  const [, ...regions] =
    /^(?:([a-z]+(?:-[a-z]+)+-\d+)[a-z]|([a-z]+-[a-z]+\d+)-[a-z]|([a-z]{5,}\d?)-\d)$/.exec(zone) ?? [];
  return regions.find(Boolean);
}

function nodeSpec(spec: Fields, taints: Taint[], { podCIDRs }: NodeNetwork): Fields {
  return {
    ...spec,
    ...(podCIDRs.length > 0 && { podCIDR: podCIDRs[0], podCIDRs }),
    taints: spec.taints ? uniqueTaints([...(itemsOf(spec.taints) as unknown as Taint[]), ...taints]) : taints,
  };
}

function statedStatus(node: Draft, spec: NodeGroupSpec, { internalIPs }: NodeNetwork): Fields {
  const { kubeletConfiguration, kubeletVersion } = spec;
  const port = kubeletConfiguration?.port;
  const status: Fields = port ? { daemonEndpoints: { kubeletEndpoint: { Port: port } } } : {};
  if (kubeletVersion !== undefined)
    status.nodeInfo = { ...fieldsOf(fieldsOf(node.status).nodeInfo), kubeletVersion };
  if (internalIPs.length > 0) {
    const addresses = internalIPs.map((address) => ({ type: 'InternalIP', address }));
    status.addresses = [...addresses, { type: 'Hostname', address: node.metadata.name }];
  }
  return status;
}

/** A kubelet reports its architecture and operating system twice, in labels and in `nodeInfo`. The labels decide. */
function alignPlatform(node: Draft): void {
  const { labels } = node.metadata;
  const status = fieldsOf(node.status);
  const nodeInfo = fieldsOf(status.nodeInfo) as TextMap;
  labels[ARCH_LABEL] ??= nodeInfo.architecture || 'amd64';
  labels[OS_LABEL] ??= nodeInfo.operatingSystem || 'linux';
  if (status.nodeInfo) node.status = { ...status, nodeInfo: { ...nodeInfo, ...platformOf(labels) } };
}

function uniqueTaints(taints: Taint[]): Taint[] {
  return [...new Map(taints.map((taint) => [taintId(taint), taint])).values()];
}

/**
 * Drops what names one machine, where the template gives it as plain text and so for every copy.
 * With a real machine's providerID, deleting a copy could make an autoscaler terminate that machine.
 */
function dropIdentity(node: Draft, source: string, warn: Warn): void {
  const isFixed = (value: unknown): boolean =>
    typeof value === 'string' && value !== '' && source.includes(value);
  const [spec, status] = [fieldsOf(node.spec), fieldsOf(node.status)];
  const fixed = ['providerID', 'podCIDR', 'podCIDRs'].filter((field) => [spec[field]].flat().some(isFixed));
  const addresses = itemsOf(status.addresses);
  const distinct = addresses.filter(({ address }) => !isFixed(address));

  if (fixed.length > 0) node.spec = omit(spec, fixed);
  if (distinct.length < addresses.length)
    node.status = { ...status, addresses: distinct.length > 0 ? distinct : undefined };
  if (isFailed(node.metadata))
    node.metadata.annotations = omit(node.metadata.annotations, [FAILED_ANNOTATION, FAILURE_ANNOTATION]);
  const dropped = [
    ...fixed.map((field) => `spec.${field}`),
    ...(distinct.length < addresses.length ? ['status.addresses'] : []),
  ];
  if (dropped.length > 0)
    warn(
      `dropped ${dropped.join(', ')}, which would be the same on every copy. Use an expression to keep them`,
    );
}
