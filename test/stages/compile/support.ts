import { compileStage } from '../../../src/stages/compile/stage.js';
import { inlineDocument } from '../../../src/yaml/document.js';
import { stageDocument } from '../../support/stages.js';

export const POD = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    name: 'web',
    creationTimestamp: '2030-01-01T00:00:00Z',
    labels: { app: 'shop' },
    annotations: {
      'example.com/wait': '1m30s',
      until: '2030-01-01T00:00:15Z',
      blank: '',
      odd: 'soon',
      weight: '7',
    },
  },
  spec: {
    nodeName: 'n',
    priority: 5,
    hostNetwork: false,
    containers: [
      { name: 'a', cpu: '100m' },
      { name: 'b', cpu: '200m' },
    ],
  },
  status: {
    conditions: [
      { type: 'Ready', status: 'False' },
      { type: 'Initialized', status: 'True' },
    ],
  },
};

export const MOMENT = { now: new Date('2030-01-01T00:00:10Z'), random: () => 0.25 };

export const stageOf = (spec, name = 'test', kind = 'Pod') =>
  compileStage(inlineDocument(stageDocument(name, kind, spec), name));
