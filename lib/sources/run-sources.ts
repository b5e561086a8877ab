import { resolve } from "node:path";
import { canonicalJson } from "../../core/digest.ts";
import { InputError } from "../../core/errors.ts";
import { entryFields } from "../../core/plugin/bind.ts";
import type { Configured } from "../../core/plugin/kinds.ts";
import type { Entry } from "../../core/plugin/ref.ts";
import type { SourceDigests } from "../../core/record/entries.ts";
import type { RunSources } from "../../core/run/sitting.ts";
import { shortPath } from "../suites/source.ts";
import { slashedPath } from "../systems.ts";
import { cacheOf } from "./cache-keys.ts";
import { digestOf, written } from "./digests.ts";
import { FolderDigests, folderLimits } from "./folder.ts";
import { Needs, type NeedsContext, type Role } from "./needs.ts";
import type { SourcesRequest } from "./request.ts";
import { changedBetween, stampsOf } from "./stamps.ts";

type Digests = SourceDigests[string];

/** The parts of a suite are `grade`, `compare`, `workspace`, and each cell by its position. `folder` has the rest. */
async function needsOf(
  { suite, check, run, readCase }: SourcesRequest,
  place: NeedsContext,
  rescore: boolean,
) {
  const grade = new Needs(place);
  const parts = new Map([["grade", grade]]);
  const entries: [Needs, Configured, Entry | undefined][] = suite.scoring.scorers.map((entry) => [
    grade,
    "scorers",
    entry,
  ]);
  const workspace = new Needs(place, grade);
  entries.push([workspace, "workspaces", suite.workspace]);

  const compare = new Needs(place);
  parts.set("compare", compare);
  for (const entry of suite.scoring.comparers ?? []) entries.push([compare, "comparers", entry]);

  if (!rescore) parts.set("workspace", workspace);
  for (const [index, { backend, strategy, persona, user, revision }] of rescore
    ? []
    : suite.cells.entries()) {
    // A commit never changes, and its checkout is new in each sitting.
    if (revision) continue;
    const needs = new Needs(place, grade);
    parts.set(String(index), needs);
    entries.push([needs, "backends", backend], [needs, "strategies", strategy], [needs, "personas", persona]);
    entries.push([needs, "strategies", user]);
  }

  // Most suites name no file case by case, and a large one should not be read again to find that out.
  const perCase = [...check.uses.values()].filter(([kind]) => kind !== "backends");
  const listing = new Set<Configured>();
  for (const [kind, name] of perCase)
    if (place.registry.owner(kind, name) || (await place.registry.find(kind, name)).files) listing.add(kind);
  const judges =
    check.backends.size > new Set(suite.cells.map(({ backend }) => JSON.stringify(backend))).size;
  if (judges && place.registry.plugins.length > 0) listing.add("scorers");

  for (const [needs, kind, entry] of entries) {
    if (!entry) continue;
    const varies = kind !== "backends" && listing.has(kind) && entryFields(entry).length > 0;
    for (let position = 0; position < (varies ? run.tally.cases : 1); position++)
      await needs.add(kind, entry, readCase(position).values);
  }
  return parts;
}

/** The parts whose results stand in the record, and would be mixed with those of this sitting. */
function partsAtStake({ run: { tally }, regrade }: SourcesRequest): Set<string> {
  const [outputs, grades] = [new Set<string>(), new Set<string>()];
  let generates = false;

  for (let index = 0; index < tally.size; index++) {
    const outcome = tally.outcome(index);
    const graded = outcome === "passed" || outcome === "failed";
    if (graded || tally.gradable(index))
      outputs.add("workspace").add(String(Math.floor(index / (tally.cases * tally.repeats))));
    else generates ||= outcome !== "unsupported";
    if (graded && tally.gradable(index) && !regrade) grades.add("grade");
  }
  for (const { results } of tally.pairs.values())
    if (results.some((result) => result && result !== "error")) grades.add("compare");
  return new Set([...(generates ? outputs : []), ...grades]);
}

function refuse(part: string, files: string[], { run, suite }: SourcesRequest): never {
  const [first, ...others] = files.map((file) => shortPath(resolve(suite.directory, file)));
  const more = others.length > 3 ? ` and ${others.length - 3} more` : "";
  const named = `${[first, ...others.slice(0, 3)].join(", ")}${more} ${others.length > 0 ? "have" : "has"}`;
  throw new InputError(
    part === "grade" || part === "compare"
      ? `${named} changed since the outputs were graded, so a resume would mix two gradings. Undo the change, ` +
          `or grade them all again and then resume: probe rescore ${shortPath(run.folder)}`
      : `${named} changed since this run began, so a resume would mix two versions in one rate. ` +
          "Undo the change, or start a new run." +
          (part === "folder" ? " If your program does not read a file, have git ignore it." : ""),
  );
}

/** The files that differ. A file that no plugin declares may appear, as a program's output does. */
function changedIn(now: Digests, before: Digests, roles: Map<string, Role>): string[] {
  return Object.keys({ ...before, ...now }).filter((name) =>
    name in before ? before[name] !== written && before[name] !== now[name] : roles.get(name) === "declared",
  );
}

/** Digests the files behind a sitting, and refuses one that would mix results from two versions of a file. */
export async function openSources(request: SourcesRequest): Promise<RunSources> {
  const { run, suite, registry, check, rescore = false, earlier } = request;
  const { directory } = suite;
  const without = [run.folder, suite.file, run.manifest.cases.file, ...(suite.reading?.files ?? [])].filter(
    (path) => path !== undefined,
  );
  const place = { registry, directory, without };

  const atStake = rescore || run.end.count === 0 ? new Set() : partsAtStake(request);
  const digests: SourceDigests = { ...earlier };
  const known = new Map<string, string>();
  const digestIn = (part: string, name: string): string =>
    digestOf(resolve(directory, name), part === "grade");
  const mayBeWritten: [part: string, name: string][] = [];
  const named = new Set<string>();
  const programs: string[] = [];
  const scripts = new Map<string, string[]>();
  // Of a run of format 1, only the digests of its plugins are known.
  const plugins = Object.entries(run.tally.plugins).map(
    ([path, digest]) => [slashedPath(directory, path), digest] as const,
  );
  let unchecked = false;

  for (const [part, needs] of await needsOf(request, place, rescore)) {
    const files = [...(await needs.files())];
    const roles = new Map(files.map(([file, role]) => [slashedPath(directory, file), role]));
    const kept = earlier?.[part] ?? (run.manifest.format > 1 ? {} : undefined);
    const now: Digests = {};

    for (const [name, role] of roles) {
      const isOutput = kept?.[name] === written;
      const key = `${part === "grade"} ${name}`;
      if (!isOutput && !known.has(key)) known.set(key, digestIn(part, name));
      now[name] = isOutput ? written : String(known.get(key));
      named.add(name);
      const appeared = role === "code" && atStake.has(part) && kept && !(name in kept);
      if (!isOutput && (role === "loose" || appeared)) mayBeWritten.push([part, name]);
    }

    const before = kept ?? { ...now, ...Object.fromEntries(plugins.filter(([name]) => roles.has(name))) };
    if (needs.runsProgram && suite.cells[Number(part)]) programs.push(part);
    const changed = atStake.has(part) ? changedIn(now, before, roles) : [];
    if (changed.length > 0) refuse(part, changed, request);
    unchecked ||= atStake.has(part) && !kept && roles.size > 0;
    if (roles.size > 0 || earlier?.[part]) digests[part] = now;

    // A plugin is loaded once, but a command reads its scripts again for each call.
    const { backend } = suite.cells[Number(part)] ?? {};
    if (backend && check.backends.get(canonicalJson(backend))?.definition.cacheable === false)
      scripts.set(
        part,
        files.flatMap(([file, role]) => (role === "code" ? [file] : [])),
      );
  }
  if (unchecked)
    request.notice("An earlier Probe began this run, so only its plugins can be checked for changes.");

  const before = earlier?.folder ?? {};
  const folder = programs.length > 0 ? FolderDigests.read(place, named, before) : undefined;
  if (folder) digests.folder = folder.digests;
  if (programs.some((part) => atStake.has(part))) {
    const changed = folder?.changedSince(before, run) ?? [];
    if (changed.length > 0) refuse("folder", changed, request);
    if (!folder || (!earlier?.folder && run.manifest.format > 1))
      request.notice(
        `The suite's folder has passed ${folderLimits.files} files or ${folderLimits.megabytes} MB, so only the ` +
          "files that your program names can be checked for changes.",
      );
  }

  const stamps = new Map([...scripts].map(([part, files]) => [part, stampsOf(files)]));
  return {
    digests,
    ...(await cacheOf(request, place)),

    findWritten(atEnd) {
      if (atEnd) return folder?.findWritten() ?? false;

      const moved = mayBeWritten.filter(
        ([part, name]) => digests[part]?.[name] !== written && digests[part]?.[name] !== digestIn(part, name),
      );
      for (const [part, name] of moved) Object.assign(digests[part] ?? {}, { [name]: written });
      return moved.length > 0;
    },

    edited(cell) {
      const before = stamps.get(String(cell));
      if (!before?.size) return false;
      return changedBetween(before, stampsOf([...before.keys()])).some(
        (file) => ![digestOf(file), written].includes(String(digests[cell]?.[slashedPath(directory, file)])),
      );
    },
  };
}
