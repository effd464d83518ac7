import { compileGoTemplate } from '../../../src/stages/go-template/go-template.js';

export const DATA = {
  name: 'web-1',
  empty: '',
  count: 3,
  zero: 0,
  none: null,
  ports: ['http', 'dns', 'http'],
  nothing: [],
  labels: { tier: 'front', app: 'shop' },
  pods: [{ name: 'a' }, { name: 'b', ready: true }],
};

export const render = (source, data = DATA, random = () => 0.5) =>
  compileGoTemplate(source)(data, { now: new Date('2030-03-04T17:06:07.080Z'), random });
