import { z } from "zod";
import type { Extension, MeshCommand } from "../contracts.ts";

export const utilityOptions = z.strictObject({});

export const utilityCommands: MeshCommand[] = [];

export const utility: Extension = () => undefined;
