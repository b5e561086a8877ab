import type { Coordinator, Job } from "../../../../core/run/protocol.ts";
import { coordinatorOver, type RpcLink } from "../../../../lib/threads/link.ts";

/** The coordinator for a worker's threads. A lost thread's job is wanted back at once, so `jobs` is kept in step. */
export function relay(
  link: RpcLink<Coordinator>,
  jobs: Map<number, Job>,
  backendIds: Map<string, string>,
): Coordinator {
  const remote = coordinatorOver(link);
  return {
    ...remote,
    lease: (request) =>
      remote.lease({ ...request, backend: backendIds.get(request.backend) ?? request.backend }),
    saveOutput(id, output) {
      const job = jobs.get(id);
      if (job && !("blob" in output)) job.output = output;
      return remote.saveOutput(id, output);
    },
    saveGrade(id, grade, broken) {
      jobs.delete(id);
      remote.saveGrade(id, grade, broken);
    },
    reclaim(id) {
      link.tell("reclaim", id);
      return jobs.get(id);
    },
  };
}
