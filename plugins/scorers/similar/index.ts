import { definePlugin } from "../../../core/index.ts";

export default definePlugin({
  scorers: { similar: { score: () => Promise.reject(new Error("the similar scorer is not built yet")) } },
});
