import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const forbidImports = (files, group, message) => ({
  files,
  ignores: ['**/*.test.ts', '**/*.fixture.ts'],
  rules: { 'no-restricted-imports': ['error', { patterns: [{ group, message }] }] },
});

export default defineConfig(
  { ignores: ['dist', 'shared/generated', '**/target'] },
  js.configs.recommended,
  {
    // Programs that tests start with plain Node.
    files: ['**/*.cjs'],
    languageOptions: {
      globals: Object.fromEntries(
        ['Buffer', '__filename', 'console', 'process', 'setInterval', 'setTimeout'].map((name) => [name, 'readonly']),
      ),
    },
  },
  {
    files: ['**/*.ts', '**/*.tsx'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    // Tests need no annotations, so values without a type are expected there.
    files: ['**/*.test.ts', '**/*.test.tsx', '**/*.fixture.ts', 'test/**/*.ts'],
    rules: Object.fromEntries(
      ['argument', 'assignment', 'call', 'member-access', 'return']
        .map((use) => `no-unsafe-${use}`)
        .concat('no-non-null-assertion', 'restrict-template-expressions', 'restrict-plus-operands')
        .map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
  forbidImports(['agent/**/*.ts', 'shared/**/*.ts'], ['**/master/**'], 'Only the master imports the master.'),
  forbidImports(['master/**/*.ts'], ['**/agent/**'], 'The master and the agent share code through shared/.'),
  forbidImports(
    ['master/tuner/**/*.ts', 'master/models/**/*.ts'],
    ['node:*', '**/agent/**', '**/store/**', '**/server/**'],
    'The tuner and the models do no I/O.',
  ),
);
