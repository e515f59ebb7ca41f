import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const features = readdirSync(new URL('src/features', import.meta.url)).filter(
  (name) => !name.endsWith('.ts'),
);
const featureList = ['features/features.ts', 'features/feature.ts', 'features/patterns.ts'];

/** What each folder of src/ may import besides itself and `core`. `app` may import anything. */
const mayImport = {
  core: [],
  // A node sends only the lines that these know.
  access: ['features/nodes/patterns.ts'],
  parse: [],
  ...Object.fromEntries(
    features.map((name) => [
      `features/${name}`,
      ['parse', 'access', 'features/feature.ts', 'features/patterns.ts'],
    ]),
  ),
  diagnosis: ['parse/log', ...featureList],
  sources: ['access', 'parse', 'diagnosis', ...featureList],
  outputs: ['diagnosis', 'parse/log/match.ts', ...featureList],
};

const zones = [
  ...Object.entries(mayImport).map(([folder, allowed]) => ({
    target: `src/${folder}`,
    from: 'src',
    except: [...new Set([folder, 'core', 'package-root.ts', ...allowed])],
    message: `${folder} may import only ${['core', ...allowed].join(', ')}.`,
  })),
  {
    target: ['src/features/*/!(probes).ts', 'src/features/*/!(probes)/**'],
    from: 'src/access',
    message: 'Only probes use access.',
  },
];

export default defineConfig(
  { ignores: ['dist', 'dist-*', '.cache'] },
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { 'no-undef': 'off', eqeqeq: 'error' } },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.strictTypeChecked],
    plugins: { 'import-x': importX },
    settings: { 'import-x/extensions': ['.ts'], 'import-x/resolver-next': [createNodeResolver()] },
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'import-x/no-restricted-paths': ['error', { zones, basePath: import.meta.dirname }],
      complexity: ['error', 15],
      'max-depth': ['error', 4],
      'no-nested-ternary': 'error',
      'prefer-named-capture-group': 'error',
      // Features add their names to the interfaces of core/registry.ts in this way.
      '@typescript-eslint/no-empty-object-type': ['error', { allowInterfaces: 'always' }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
);
