import { BackendError } from "../../../core/errors.ts";
import type { Message, ModelRequest } from "../../../core/plugin/model.ts";
import { estimateTokens } from "../../../lib/agent/limits.ts";
import { note, noted } from "../../../lib/agent/notes.ts";
import { systemPrompt } from "../../../lib/agent/profiles.ts";
import { lacksRoom } from "../../../lib/transport/index.ts";
import { compact } from "./compaction.ts";
import { describedTools, shownMessages, toolChoice } from "./presentation.ts";
import type { AgentWork } from "./work.ts";

/** Compaction starts at this share of the context window, which leaves room for the reply. */
const fullAt = 0.8;

/** Gets the model's next reply, first making room for it if need be. The reply joins the events. */
export async function nextReply(work: AgentWork): Promise<void> {
  const { trial, options } = work;
  const tools = describedTools(work);
  work.limits.admit(0);

  const system = [
    systemPrompt(options.harnessProfile),
    await work.guidance(),
    await trial.system(work.conversation.messages),
  ];
  const content = system.filter(Boolean).join("\n\n");
  const opening: Message[] = content ? [{ role: "system", content }] : [];
  const fixed = estimateTokens([opening, tools]);
  const size = (): number => {
    const { messages, counted } = work.conversation;
    const uncounted = estimateTokens(messages.slice(counted?.messages));
    return (counted?.tokens ?? fixed) + uncounted;
  };

  const full = options.contextTokens * fullAt;
  if (size() > full) await compact(work, Math.max(full - fixed, full / 4));

  for (;;) {
    const request: ModelRequest = {
      messages: [...opening, ...shownMessages(work)],
      ...(tools.length > 0 && {
        tools,
        toolChoice: await toolChoice(work, tools),
        oneCall: options.harnessProfile.guards.oneCall,
      }),
      maxTokens: work.limits.admit(size()),
    };
    try {
      await trial.model.generate(request, { signal: work.limits.signal });
      return;
    } catch (error) {
      if (leaveOutImages(work, error)) continue;
      if (!lacksRoom(error) || !(await compact(work, estimateTokens(work.conversation.messages))))
        throw error;
    }
  }
}

/**
 * Goes on without images if the backend has refused them, so that one image does not fail every later turn. An image
 * that the user has just sent is the point of their message, so that turn does fail.
 */
function leaveOutImages({ trial, conversation }: AgentWork, error: unknown): boolean {
  if (!(error instanceof BackendError)) return false;
  const isRefusal =
    error.fault === "unsupported" || (error.fault === "rejected" && /image/i.test(error.message));
  const hasImages = conversation.messages.some((message) => message.role === "user" && message.images);
  if (!isRefusal || !hasImages || trial.events.some((event) => noted(event, "prompt")?.images?.length))
    return false;

  note(trial, "images-refused", "The model refused the images, so they are left out.", {});
  return true;
}
