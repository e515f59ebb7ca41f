import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { nodeVerbs } from '../../../src/access/hosts/node-verbs.ts';
import { quote } from '../../../src/readers/nodes/log-signs.ts';

const error = 'dial unix /run/containerd/containerd.sock: connect: connection refused';
const spec = 'Args:[--token=hunter2],Env:[]EnvVar{EnvVar{Name:A,Value:hunter2,},},';
const [telling] = nodeVerbs['node-logs'].script.split('show() {');

test.each([
  [`container &Container{Name:a,${spec}} start failed in pod a: ${error}`, true],
  [`container &Container{Name:a,${spec.repeat(40)}} start failed in pod a: ${error}`, true],
  [`hunter2],${spec}} start failed in pod a: ${error}`, true],
  [`container &Container{Name:a,Args:[${error}],${spec}`, false],
])("a container's spec is neither quoted nor sent by the host: %#", (line, keepsError) => {
  const sent = execFileSync('sh', ['-c', `${telling} telling kubelet`], { input: `${line}\n` }).toString();
  for (const text of [quote(line), sent]) {
    expect(text).not.toContain('hunter2');
    expect(text.includes(error)).toBe(keepsError);
  }
});
