import { type CaseFile, definePlugin, faultAt, type SourceCase } from "../../../core/index.ts";
import { readYaml } from "./document.ts";

export { readYaml };

async function* read({ file }: CaseFile): AsyncGenerator<SourceCase[]> {
  const yaml = await readYaml(file);
  const items = yaml.verbatim([]) ?? [];
  if (!Array.isArray(items)) {
    throw faultAt(file, yaml.lineOf([]), 'expected a list of cases. Start each case with "- ".');
  }

  yield items.map((values, index) => {
    const line = yaml.lineOf([index]);
    if (values && typeof values === "object" && !Array.isArray(values)) return { values, file, line };
    throw faultAt(file, line, 'a case is a map of fields. Write it as "- question: ...".');
  });
}

export default definePlugin({ readers: { yaml: { read }, yml: { read } } });
