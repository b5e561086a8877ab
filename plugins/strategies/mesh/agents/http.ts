import { z } from "zod";
import type { Extension } from "../contracts.ts";

export const httpOptions = z.strictObject({});

export const http: Extension = () => undefined;
