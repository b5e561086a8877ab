import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { type ChatServer, startChatServer } from "../../fixtures/chat-server.ts";
import { bin, type Exit, repository } from "../../fixtures/project.ts";
import * as reader from "./reader.ts";
import { run } from "./subprocess.ts";

/** A temporary folder in which the built package is installed, and the scripted server that its examples call. */
export class Stage {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "probe-docs-")));
  readonly origin: string;
  readonly #server: ChatServer;

  private constructor(server: ChatServer) {
    this.#server = server;
    this.origin = new URL(server.baseUrl).origin;

    const modules = join(this.root, "node_modules");
    mkdirSync(join(modules, ".bin"), { recursive: true });
    symlinkSync(repository, join(modules, "probe-harness"));
    symlinkSync(bin, join(modules, ".bin/probe"));
    for (const name of ["zod", "vitest", "@ai-sdk", "@types", ".bin/vitest", ".bin/tsc"]) {
      symlinkSync(join(repository, "node_modules", name), join(modules, name));
    }

    const guard = readFileSync(join(repository, "scripts/docs/one-port.ts"), "utf8");
    writeFileSync(
      join(this.root, "one-port.cjs"),
      transformSync(guard, { loader: "ts", format: "cjs" }).code,
    );
  }

  static async open(): Promise<Stage> {
    return new Stage(await startChatServer(reader.script));
  }

  /** One page's copy of the reader's project, with none of the tester's variables. */
  folderFor(page: string): Folder {
    const root = join(this.root, basename(page, ".md"));
    const env = {
      ...reader.variables(this.origin),
      HOME: `${root}.home`,
      PATH: [join(this.root, "node_modules/.bin"), process.env.PATH].join(delimiter),
      NO_COLOR: "1",
      NODE_OPTIONS: `--require "${join(this.root, "one-port.cjs")}"`,
      DOCS_PORT: new URL(this.origin).port,
      npm_config_offline: "true",
      npm_config_update_notifier: "false",
    };

    const folder = new Folder(root, env, this.origin);
    for (const [name, content] of Object.entries(reader.files)) folder.write(name, content);
    return folder;
  }

  async close(): Promise<void> {
    await this.#server.close();
    rmSync(this.root, { recursive: true, force: true });
  }
}

/** The folder in which a page is followed. It has its own home folder. */
export class Folder {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  readonly #home: string;
  readonly #origin: string | undefined;

  /** Addresses on loopback are changed to `origin`, if there is one. */
  constructor(root: string, env: NodeJS.ProcessEnv, origin?: string) {
    this.root = root;
    this.#home = `${root}.home`;
    this.#origin = origin;
    this.env = { DOCS_REFUSED: this.path("~/refused"), ...env };
    mkdirSync(root, { recursive: true });
    this.write("~/refused", "");
  }

  path(name: string): string {
    return name.startsWith("~/") ? join(this.#home, name.slice(2)) : join(this.root, name);
  }

  write(name: string, content: unknown): string {
    const path = this.path(name);
    mkdirSync(dirname(path), { recursive: true });
    if (content instanceof Buffer) writeFileSync(path, content);
    else
      writeFileSync(path, this.#redirected(typeof content === "string" ? content : JSON.stringify(content)));
    return path;
  }

  /** Throws unless every command of the script succeeds. */
  async shell(script: string): Promise<Exit> {
    // `timeout` ends the whole process group, so a server that an example starts by mistake is not left behind.
    const bash = ["bash", "--norc", "-euo", "pipefail", "-c", this.#redirected(script)];
    const exit = await run("timeout", ["600", ...bash], this.root, this.env);

    const refused = readFileSync(this.path("~/refused"), "utf8");
    if (refused) throw new Error(`it tried to call ${refused}`);
    if (exit.code !== 0) throw new Error(`exit ${exit.code}\n${exit.stdout.slice(-2000)}${exit.stderr}`);
    return exit;
  }

  #redirected(text: string): string {
    return this.#origin ? text.replace(/http:\/\/127\.0\.0\.1:\d+/g, this.#origin) : text;
  }
}
