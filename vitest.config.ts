import { defineConfig } from "vitest/config";

const integration = "**/*.integration.test.ts";
const live = "**/*.live.test.ts";
const cli = "**/*.cli.test.ts";
const exclude = ["node_modules", "dist", "fixtures/workspaces", "evals/coding/tasks", ".probe"];
const setupFiles = ["cli/built-ins.ts"];

// Node 20 spends 50 ms of each start on extra certificates, and tests talk only to loopback.
process.env.NPM_CA_CERTS ??= process.env.NODE_EXTRA_CA_CERTS ?? "";
delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Many tests wait on a timer or a child process, so more files than cores run at once.
    maxWorkers: 4,
    // A cloud's chain of credentials would otherwise end at the machine's metadata service.
    env: {
      AWS_EC2_METADATA_DISABLED: "true",
      METADATA_SERVER_DETECTION: "none",
      AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
    },
    experimental: { fsModuleCache: true },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["**/*.test.ts"],
          exclude: [...exclude, integration, cli, live],
          isolate: false,
          setupFiles: ["fixtures/fresh-start.ts", ...setupFiles],
        },
      },
      { extends: true, test: { name: "integration", include: [integration], exclude, setupFiles } },
      { extends: true, test: { name: "cli", include: [cli], exclude, setupFiles } },
      { extends: true, test: { name: "live", include: [live], exclude, setupFiles } },
    ],
  },
});
