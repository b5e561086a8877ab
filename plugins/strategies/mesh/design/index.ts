import { z } from "zod";
import type { Extension, MeshCommand } from "../contracts.ts";

export const designOptions = z.strictObject({});

export const designCommands: MeshCommand[] = [];

export const design: Extension = () => undefined;
