import { text } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { exitCodes, InputError } from "../../../core/errors.ts";
import type { SessionContext } from "../../../core/plugin/context.ts";
import { definePlugin } from "../../../core/plugin/plugin.ts";
import { printable } from "../../../core/terminal.ts";
import { answerOf, answers as standsFor } from "../../../lib/agent/approval.ts";
import { printJson, wholeNumber } from "../../../lib/command-line/flags.ts";
import { localOffer } from "../../../lib/profiles/index.ts";
import { refuseUnknownCommand } from "../../../lib/refuse-unknown-command.ts";
import { Session, sessionFile } from "../../../lib/sessions/index.ts";
import { slashCommandIn } from "../../../lib/slash-commands.ts";
import { costText, endingOf, Timeline } from "../../../lib/timeline/index.ts";
import { type TurnResult, TurnRunner, type TurnSetup } from "../../../lib/turn-runner.ts";
import { withAdopted } from "../../../lib/turn-setup/adopted.ts";
import { askOnTerminal, describe, display, howToAnswer, tell } from "../../../lib/turn-setup/display.ts";
import { addSetupFlags, type SetupFlags, setupOf } from "../../../lib/turn-setup/flags.ts";
import { modelCommand } from "../../../lib/turn-setup/model-command.ts";

interface Flags extends SetupFlags {
  json?: boolean;
  resume?: string;
  approve?: boolean;
  always?: boolean;
  reject?: boolean;
  approval?: number;
}

function configure(command: Command): void {
  command
    .argument("[prompt]", "what to do, or - to read that from standard input")
    .option("--json", "print the result as JSON, and nothing else")
    .addOption(
      new Option("--resume <id>", "add a turn to a session; with no prompt, continue its last").conflicts(
        "cwd",
      ),
    )
    .addOption(new Option("--approve", "with --resume: run the paused call").conflicts("reject"))
    .option("--always", "with --approve: allow such commands for the rest of the session")
    .option("--reject", "with --resume: refuse the paused call")
    .option("--approval <n>", "answer only if the paused call has this number", wholeNumber("--approval", 1));
  addSetupFlags(command).action(exec);
}

async function exec(given: string | undefined, flags: Flags): Promise<void> {
  const prompt = given === "-" ? await text(process.stdin) : (given ?? "");
  const answers = flags.approve || flags.reject;
  if (answers && (!flags.resume || prompt))
    throw new InputError("--approve and --reject take --resume ID, and no prompt");
  if (flags.always && !flags.approve) throw new InputError("--always takes --approve");
  if (!prompt.trim() && (given !== undefined || !flags.resume)) {
    throw new InputError('give a prompt, as in: probe exec "What does this project do?"');
  }

  let session = flags.resume === undefined ? undefined : await Session.open(flags.resume);
  let runner: TurnRunner | undefined;
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  try {
    if (answers && !session?.transcript.pending)
      throw new InputError(`session ${flags.resume} has no paused call`);
    if (flags.approval !== undefined && !answers)
      throw new InputError("--approval takes --approve or --reject");
    if (flags.approval !== undefined && flags.approval !== session?.transcript.pending?.approval)
      throw new InputError(
        `that call is not waiting for an answer. To see the one that is: probe attach ${flags.resume}`,
      );
    const { setup, notices } = await withAdopted(await setupOf(flags, session?.transcript.setup));
    for (const notice of notices) tell(notice);
    const output = await answerItself(prompt, setup, session);
    if (output !== undefined) {
      if (flags.json) printJson({ format: 1, session: session?.id, status: "finished", output });
      else process.stdout.write(`${printable(output)}\n`);
      return;
    }

    runner = await TurnRunner.open(setup);
    refuseUnknownCommand(prompt, runner.commands);
    session ??= Session.create();
    tell(`Session ${session.id}`);

    process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
    const { signal } = interrupted;
    const live = !flags.json && process.stdout.isTTY;
    const ask = asker(session, flags, signal);
    const show = display(live);
    let offer = localOffer(setup.backend);
    const onEvent: typeof show = (event) => {
      show(event);
      // The retries take a while, and a person with no server should not have to wait for them to learn this.
      if (!offer || event.type !== "retry") return;
      tell(offer);
      offer = undefined;
    };
    const result = await session.run(runner, { prompt, signal, ask, onEvent });
    conclude(session, result, flags.json, live);
    if (offer && result.status === "failed" && result.fault) tell(offer);
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    await runner?.close();
    session?.close();
  }
}

/** The answer to a command that needs no turn. */
async function answerItself(
  prompt: string,
  setup: TurnSetup,
  session: Session | undefined,
): Promise<string | undefined> {
  const command = slashCommandIn(prompt);
  if (command?.name === "model") {
    if (command.argument)
      throw new InputError("to change the model, give --model, --profile or --backend with the next prompt");
    return (await modelCommand(setup, "")).text;
  }
  if (command?.name !== "cost") return undefined;

  const timeline = new Timeline();
  for (const [index, entry] of session?.transcript.entries.entries() ?? [])
    timeline.apply({ type: "entry", n: index + 1, entry });
  return costText(timeline.usage);
}

/** `--approve` and `--reject` answer for the call that was shown when the session paused, and for no other. */
function asker({ transcript }: Session, flags: Flags, signal: AbortSignal): SessionContext["ask"] {
  let answered = flags.approve || flags.reject ? transcript.pending : undefined;
  const answer = answered ? answerOf(answered, flags.approve === true, flags.always) : false;

  return async (request) => {
    const isAnswered = answered && standsFor(answered, answer, request);
    answered = undefined;
    if (isAnswered) return answer;
    return process.stdin.isTTY && process.stderr.isTTY && !flags.json
      ? askOnTerminal(request, signal)
      : undefined;
  };
}

function conclude(
  { id, transcript }: Session,
  result: TurnResult,
  json: boolean | undefined,
  live: boolean,
): void {
  const { pending, events } = transcript;
  // A strategy may answer in words of its own, which were not streamed.
  const spoken = live && events.findLast((event) => event.type === "model-reply" && !event.span);
  const shown = spoken && spoken.type === "model-reply" ? spoken.reply.content : undefined;
  const limit =
    result.status === "finished" ? result.marks.find((mark) => mark.endsWith("-limit")) : undefined;
  const status = pending && result.status !== "failed" ? "paused" : endingOf(result);

  if (json)
    printJson({
      format: 1,
      session: id,
      ...result,
      status,
      pending,
      transcript: sessionFile(id, "transcript.jsonl"),
    });
  else if (result.status === "finished" && result.output && result.output !== shown)
    process.stdout.write(`${printable(result.output)}\n`);

  const resume = `probe exec --resume ${id}`;
  if (result.status === "failed")
    tell(`probe: ${result.fault ? "the backend failed: " : ""}${result.message}`);
  if (result.status === "finished" && result.marks.includes("truncated"))
    tell("A reply was cut short at its token limit.");
  if (limit) tell(`The agent stopped at its ${limit.replace("-", " ")}.`);
  if (status === "empty") tell("The model gave no answer.");
  if (pending) tell(`${describe(pending)}\n${howToAnswer(resume, pending)}`);
  else if (status !== "finished" && events.length > 0) tell(`To continue: ${resume}`);

  if (status !== "finished")
    process.exitCode = status === "paused" ? exitCodes.locked : exitCodes.cannotVouch;
}

export default definePlugin({ commands: { exec: { configure } } });
