import { writeFileSync } from 'node:fs';
import { packagePath } from '../../src/package-root.ts';
import { generatedFiles } from './files.ts';

for (const [path, content] of await generatedFiles()) writeFileSync(packagePath(path), content);
