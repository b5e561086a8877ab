import { definePlugin } from "../../../core/index.ts";

export default definePlugin({
  strategies: { mesh: { run: () => Promise.reject(new Error("the mesh strategy is not built yet")) } },
});
