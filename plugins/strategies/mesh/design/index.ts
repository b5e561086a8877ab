import { z } from "zod";
import type { Extension, MeshCommand } from "../contracts.ts";

export const designOptions = z.strictObject({
  maxAgents: z.number().int().min(0).max(100).default(5).describe("Designed agents at once. 0 designs none"),
  unattended: z
    .boolean()
    .default(false)
    .describe("Start a designed agent under the policy for a write, unseen"),
});

export const designCommands: MeshCommand[] = [
  { name: "design", usage: "/design WHAT IT DOES", description: "Have the model write a new agent" },
  {
    name: "designed",
    usage: "/designed [INTENT]",
    description: "List the designed agents, or show one whole",
  },
  { name: "retire", usage: "/retire INTENT", description: "Delete a designed agent, with all its versions" },
];

export const design: Extension = async (mesh) => (await import("./open.ts")).openDesign(mesh);
