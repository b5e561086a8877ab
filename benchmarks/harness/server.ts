import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { networkInterfaces } from "node:os";

/** A stand-in for a model server, run as its own process. It repeats the last word of the prompt. */

const [delayMs = 0, paddingMiB = 0] = process.argv.slice(2).map(Number);
const head = { id: "reply", created: 1, model: "stand-in" };
const usage = { prompt_tokens: 12, completion_tokens: 20, total_tokens: 32 };
const opening = "I have read what you wrote, and the word that you asked me to say again is this one:";
const padding = "".padEnd(paddingMiB * 2 ** 20, "A long reply goes on.\n");
let requests = 0;

function reply(response: ServerResponse, content: string): void {
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ ...head, object: "chat.completion", choices, usage }));
}

function stream(response: ServerResponse, content: string): void {
  const send = (fields: object): boolean =>
    response.write(`data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`);

  response.setHeader("content-type", "text/event-stream");
  for (const word of content.split(/(?= )/)) send({ choices: [{ index: 0, delta: { content: word } }] });
  send({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }], usage });
  response.end("data: [DONE]\n\n");
}

const server = createServer((request, response) => {
  requests += 1;
  let body = "";
  request.setEncoding("utf8").on("data", (chunk) => {
    body += chunk;
  });
  request.on("end", () => {
    if (request.url !== "/v1/chat/completions") return void response.writeHead(404).end();

    const asked = JSON.parse(body);
    const content = `${padding}${opening} ${asked.messages.at(-1).content.trim().split(" ").at(-1)}`;
    const answer = (): void => (asked.stream ? stream : reply)(response, content);
    if (delayMs > 0) setTimeout(answer, delayMs);
    else answer();
  });
});

// A harness that is busy for seconds must not find its connections closed, and retry.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => {
  const { port } = server.address() as AddressInfo;
  process.send?.({ port, interfaces: Object.keys(networkInterfaces()) });
});

// Any message asks for the number of requests since the last.
process.on("message", () => {
  process.send?.(requests);
  requests = 0;
});
process.on("disconnect", () => process.exit());
