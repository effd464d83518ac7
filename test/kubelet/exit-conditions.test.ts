import { expect, test } from 'vitest';
import { reasonToEnd } from '../../src/kubelet/kubelet.js';

test.each([
  [{ hadNodes: true, emptyMs: 2000, outOfTouchMs: 599_000 }, undefined],
  [{ hadNodes: true, emptyMs: 4000, outOfTouchMs: 0 }, 'the nodes are gone'],
  [{ hadNodes: false, emptyMs: 599_000, outOfTouchMs: 0 }, undefined],
  [{ hadNodes: false, emptyMs: 601_000, outOfTouchMs: 0 }, 'no node came within 10 minutes'],
  [{ hadNodes: true, emptyMs: 0, outOfTouchMs: 601_000 }, 'the cluster could not be watched for 10 minutes'],
])('%j', (solitude, reason) => expect(reasonToEnd(solitude)).toBe(reason));
