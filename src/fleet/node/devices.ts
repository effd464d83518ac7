// A node carries its devices in an annotation, and its kubelet publishes them, as a real driver does.

import { hash } from 'node:crypto';
import type { KubeObject, Metadata } from '../../api/object.js';
import { DEVICE_CLASSES, typeMeta } from '../../api/resource.js';
import { type Devices, DEVICES_IN_A_SLICE, devicesSchema } from '../../config/fleet/devices.js';
import type { NodeGroupSpec } from '../../config/fleet/spec.js';
import { InputError } from '../../errors.js';
import { type Fields, groupBy, mapValues, parseFields } from '../../maps.js';
import { inlineDocument } from '../../yaml/document.js';
import { validate } from '../../yaml/schema.js';
import { DEVICES_ANNOTATION } from '../labels.js';

const VERSION = 1;

/** The devices of one driver on one node, cut into slices. */
export interface DevicePool {
  driver: string;
  slices: Fields[][];
}

export function recordDevices(devices: Devices): string {
  return JSON.stringify({ version: VERSION, devices });
}

/** The digest of a node's devices. A ResourceSlice carries it, to say which devices it was made from. */
export function digestOfDevices(record: string): string {
  return hash('sha256', record).slice(0, 16);
}

export function poolsOf({ name, annotations }: Metadata): DevicePool[] {
  const text = annotations?.[DEVICES_ANNOTATION];
  if (text === undefined) return [];
  const record = parseFields(text);
  if (record.version !== VERSION)
    throw new InputError(`${name}: ${DEVICES_ANNOTATION} is damaged, or from a newer fake-nodes`);
  const sets = validate(devicesSchema, inlineDocument(record.devices, `${name}: ${DEVICES_ANNOTATION}`));
  return [...groupBy(sets, ({ driver }) => driver)].map(([driver, own]) => {
    const devices = own
      .flatMap(({ count = 1, attributes, capacity = {} }) =>
        Array<Fields>(count).fill({
          // The class that NVIDIA's own chart installs selects by this.
          attributes: { ...(driver === 'gpu.nvidia.com' && { type: { string: 'gpu' } }), ...attributes },
          capacity: mapValues(capacity, (value) => ({ value })),
        }),
      )
      .map((traits, index) => ({ name: `${driver.replace(/\..*/, '').slice(0, 50)}-${index}`, ...traits }));
    const slices = Array.from({ length: Math.ceil(devices.length / DEVICES_IN_A_SLICE) }, (_, n) =>
      devices.slice(n * DEVICES_IN_A_SLICE, (n + 1) * DEVICES_IN_A_SLICE),
    );
    return { driver, slices };
  });
}

/** A DeviceClass for each driver. They are prerequisites, since a cluster may have the real driver's already. */
export function deviceClassesOf(groups: NodeGroupSpec[]): KubeObject[] {
  const drivers = new Set(groups.flatMap(({ devices = [] }) => devices.map(({ driver }) => driver)));
  return [...drivers].map((name) => ({
    ...typeMeta(DEVICE_CLASSES),
    metadata: { name },
    spec: { selectors: [{ cel: { expression: `device.driver == '${name}'` } }] },
  }));
}
