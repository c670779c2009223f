import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** The parts of master/. Each imports from earlier rows only, so those of one row never import each other. */
const LAYERS = [
  ['domain'],
  ['monitor', 'tuner', 'configurator', 'store'],
  ['engines'],
  ['loop', 'offline'],
  ['server'],
  ['cli'],
];

/** A relative import that climbs to one of these folders. */
const upTo = (folders, message) => ({ regex: `^(\\.\\./)+(${folders.join('|')})/`, message });

const NO_AGENT = upTo(['agent'], 'The master and the agent share code through shared/.');
const NO_IO = [{ regex: '^node:|/store/|/shared/(client|command)/', message: 'This part does no I/O.' }];

function againstTheOrder(part) {
  const later = LAYERS.slice(LAYERS.findIndex((layer) => layer.includes(part))).flat();
  const forbidden = [...later, 'deploy', 'test'].filter(
    (name) => name !== part && (part !== 'cli' || name !== 'deploy'),
  );
  const message = `The order is shared < ${LAYERS.map((layer) => layer.join(', ')).join(' < ')}.`;
  return [NO_AGENT, upTo([...forbidden, 'master'], message), { regex: '^(\\.\\./)+index\\.js$', message }];
}

/** Of several entries that match a file, only the last counts. */
const forbidImports = (folder, patterns) => ({
  files: [`${folder}/**/*.{ts,tsx}`],
  ignores: ['**/*.test.{ts,tsx}', '**/*.fixture.ts'],
  rules: {
    'no-restricted-imports': ['error', { patterns }],
    // That rule does not look at import().
    'no-restricted-syntax': [
      'error',
      ...patterns.map(({ regex, message }) => ({
        selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\x2f')}/]`,
        message,
      })),
    ],
  },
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
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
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
  forbidImports('shared', [upTo(['master', 'agent', 'deploy', 'test'], 'shared/ imports no other part.')]),
  forbidImports('agent', [upTo(['master', 'deploy', 'test'], 'The agent imports only shared/.')]),
  forbidImports('deploy', [
    { regex: '^(\\.\\./)+master/(?!domain/)', message: 'Of the master, only domain/ is for deploy/.' },
  ]),
  forbidImports('master', [NO_AGENT]),
  LAYERS.flat().map((part) => forbidImports(`master/${part}`, againstTheOrder(part))),
  forbidImports('master/domain', [...againstTheOrder('domain'), ...NO_IO]),
  forbidImports('master/tuner', [...againstTheOrder('tuner'), ...NO_IO]),
  forbidImports('master/engines', [...againstTheOrder('engines'), ...NO_IO]),
  forbidImports('master/offline/{whatif,predict/models}', [...againstTheOrder('offline'), ...NO_IO]),
);
