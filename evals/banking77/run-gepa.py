"""Runs the gepa package with its defaults. Each rollout and reflection is a line of JSON to Probe, which answers with one."""

import json
import sys
from typing import Any

import gepa
from gepa.core.adapter import EvaluationBatch

# Once every rollout is cached an iteration costs nothing, so the budget alone would never end the search.
MOST_ITERATIONS = 1000
# As many as the suite allows proposals. A reply that is cut off makes none, and takes a small model a minute.
MOST_REFLECTIONS = 12
reflections = 0

replies, sys.stdout = sys.stdout, sys.stderr


def ask(**request: Any) -> Any:
    print(json.dumps(request), file=replies, flush=True)
    line = sys.stdin.readline()
    return json.loads(line) if line else sys.exit()


class Adapter:
    propose_new_texts = None

    def evaluate(self, batch: list[dict[str, Any]], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        rollouts = ask(values=candidate, split=batch[0]["split"], cases=[case["position"] for case in batch])
        traces = [rollout.get("trace", {}) for rollout in rollouts]
        scores = [rollout.get("score", 0) for rollout in rollouts]
        return EvaluationBatch(traces, scores, traces if capture_traces else None)

    def make_reflective_dataset(self, candidate: dict[str, str], batch: Any, components: list[str]) -> Any:
        names = {"Inputs": "input", "Generated Outputs": "output", "Feedback": "feedback"}
        records = [{name: trace.get(key, "") for name, key in names.items()} for trace in batch.trajectories]
        return {component: records for component in components}


class Quiet:
    def log(self, message: str) -> None:
        pass


def reflect(request: str) -> Any:
    global reflections
    reflections += 1
    return ask(reflect=request)


def stop(state: Any) -> bool:
    scores = state.program_full_scores_val_set
    ask(leader=state.program_candidates[scores.index(max(scores))])
    return state.i >= MOST_ITERATIONS or reflections >= MOST_REFLECTIONS


job = json.loads(sys.stdin.readline())
cases = {split: [{"split": split, "position": at} for at in range(size)] for split, size in job["size"].items()}
gepa.optimize(
    seed_candidate=job["start"],
    trainset=cases["train"],
    valset=cases["validation"],
    adapter=Adapter(),
    reflection_lm=reflect,
    stop_callbacks=stop,
    logger=Quiet(),
    seed=job["seed"],
)
