import { z } from "zod";
import type { Extension, MeshCommand } from "../contracts.ts";

export const federationOptions = z.strictObject({});

export const federationCommands: MeshCommand[] = [];

export const federation: Extension = () => undefined;
