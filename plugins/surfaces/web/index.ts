import { definePlugin } from "../../../core/index.ts";

export default definePlugin({});
