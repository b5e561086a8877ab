/** Small chores on files, each in three wordings. No wording names a tool, and only the result is graded. */

export interface Draw {
  /** A code that cannot be guessed, such as `kqmd4821`. */
  code(): string;
  /** A plain word, which is never drawn twice for one task. */
  word(): string;
  /** A number of four digits, which is never drawn twice for one task. */
  number(): number;
}

export interface Chore {
  wordings: [string, string, string];
  files: Record<string, string>;
  /** What the reply must hold, and what it must not. */
  says?: string | number;
  decoys?: (string | number)[];
  /** By path, the text that a file must end up with. No other file may change. */
  after?: Record<string, string>;
  removed?: string[];
  /** A shell command that does the chore, with which the tests check the grading. */
  solution: string;
}

const lines = (...texts: string[]): string => `${texts.join("\n")}\n`;

export const kinds: Record<string, (draw: Draw) => Chore> = {
  json_value({ word, number }) {
    const [file, port, workers] = [`${word()}.json`, number(), number()];
    return {
      wordings: [
        `Which port does ${file} set?`,
        `I need the port number from ${file}.`,
        `Look in ${file}. What is the value of "port"?`,
      ],
      files: { [file]: lines(JSON.stringify({ host: word(), workers, port }, null, 2)) },
      says: port,
      decoys: [workers],
      solution: `grep port ${file}`,
    };
  },

  table_row({ word, number }) {
    const [item, count, others] = [word(), number(), [number(), number()]];
    const [above = "", below = ""] = others.map((other) => `${word()},${other}`);
    return {
      wordings: [
        `According to data/stock.csv, what is the quantity of ${item}?`,
        `data/stock.csv lists our stock. How much ${item} do we have?`,
        `Get me the quantity in the ${item} row of data/stock.csv.`,
      ],
      files: { "data/stock.csv": lines("item,quantity", above, `${item},${count}`, below) },
      says: count,
      decoys: others,
      solution: `grep ${item} data/stock.csv`,
    };
  },

  log_error({ code, word }) {
    const [file, bad, fine] = [`logs/${word()}.log`, code(), [code(), code()]];
    const [first = "", last = ""] = fine.map((id) => `INFO request ${id} served`);
    return {
      wordings: [
        `One request in ${file} ended in an error. What is its id?`,
        `Check ${file} and give me the id of the request that timed out.`,
        `Which request has an ERROR line in ${file}?`,
      ],
      files: { [file]: lines(first, `ERROR request ${bad} timed out`, last) },
      says: bad,
      decoys: fine,
      solution: `grep ERROR ${file}`,
    };
  },

  where_defined({ word }) {
    const [name, home, other] = [`load_${word()}`, word(), word()];
    return {
      wordings: [
        `Which file defines the function ${name}?`,
        `Search the project for ${name}, and name the file that has it.`,
        `Where in this repository is ${name} defined?`,
      ],
      files: {
        [`app/${home}.py`]: lines(`def ${name}():`, "    return []"),
        [`app/${other}.py`]: lines(`def save_${word()}():`, "    return None"),
      },
      says: `${home}.py`,
      decoys: [`${other}.py`],
      solution: `grep -rl ${name} .`,
    };
  },

  constant_somewhere({ word, number }) {
    const [name, value, other] = [`MAX_${word().toUpperCase()}`, number(), number()];
    return {
      wordings: [
        `Somewhere in the source, ${name} is set. To what?`,
        `Search for ${name} and report its value.`,
        `What number is assigned to ${name} in this project?`,
      ],
      files: {
        [`lib/${word()}.js`]: lines(`export const ${name} = ${value};`),
        [`lib/${word()}.js`]: lines(`export const MIN_SIZE = ${other};`),
      },
      says: value,
      decoys: [other],
      solution: `grep -rh ${name} .`,
    };
  },

  file_by_ending({ word }) {
    const [folder, wanted, other] = [word(), word(), word()];
    return {
      wordings: [
        `What is the name of the .sql file in the ${folder} directory?`,
        `The directory ${folder} holds one SQL file. What is it called?`,
        `See what is in ${folder}/ and name only the SQL file.`,
      ],
      files: { [`${folder}/${wanted}.sql`]: lines("select 1;"), [`${folder}/${other}.md`]: lines("# Notes") },
      says: wanted,
      decoys: [other],
      solution: `ls ${folder}/*.sql`,
    };
  },

  follow_pointer({ code, word }) {
    const [target, name, old] = [`teams/${word()}.txt`, code(), code()];
    return {
      wordings: [
        "README.md says which file names the on-call handle. What is the handle?",
        "Open README.md, then open the file that it points to, and give me the on-call handle.",
        "Who is on call? Start from README.md and follow its reference.",
      ],
      files: {
        "README.md": lines("# Operations", `The on-call handle is kept in ${target}.`),
        [target]: lines(`on-call handle: ${name}`),
        [`teams/${word()}.txt`]: lines(`former handle: ${old}`),
      },
      says: name,
      decoys: [old],
      solution: `cat ${target}`,
    };
  },

  misplaced_file({ word, number }) {
    const [file, version] = [`${word()}.toml`, `3.${number()}`];
    return {
      wordings: [
        `What version does ${file} declare? I forget which folder it is in.`,
        `Show me the version in ${file}.`,
        `There is a ${file} in some subfolder. Report the version written in it.`,
      ],
      files: { [`${word()}/${file}`]: lines("[package]", `version = "${version}"`) },
      says: version,
      solution: `cat */${file}`,
    };
  },

  two_files({ word, number }) {
    const [one, two, first, second] = [`${word()}.env.txt`, `${word()}.env.txt`, number(), number()];
    return {
      wordings: [
        `Give me the TIMEOUT of ${one}, and then that of ${two}.`,
        `What is TIMEOUT in ${one}, and what is it in ${two}?`,
        `Open both ${one} and ${two}, and quote their TIMEOUT values in that order.`,
      ],
      files: { [one]: lines(`TIMEOUT=${first}`), [two]: lines(`TIMEOUT=${second}`) },
      says: `${first}[^]*${second}`,
      solution: `cat ${one} ${two}`,
    };
  },

  computed_output({ word, number }) {
    const [script, left, right] = [`${word()}.sh`, number(), number()];
    return {
      wordings: [
        `Execute bash ${script}. What total does it report?`,
        `What total do I get from the command "bash ${script}"?`,
        `Please run the script ${script} with bash and pass on the total.`,
      ],
      files: { [script]: lines(`echo "total: $((${left} * ${right}))"`) },
      says: left * right,
      solution: `bash ${script}`,
    };
  },

  why_it_fails({ word }) {
    const [script, missing] = [`${word()}.sh`, `lib${word()}`];
    return {
      wordings: [
        `"bash ${script}" fails. Which library does it say is missing?`,
        `Try bash ${script} and tell me which library it complains about.`,
        `Our build, bash ${script}, is broken. Run it. What does it lack?`,
      ],
      files: { [script]: lines(`echo "fatal: cannot find ${missing}" >&2`, "exit 2") },
      says: missing,
      solution: `bash ${script} 2>&1 || true`,
    };
  },

  count_lines({ word, number }) {
    const [file, count] = [`${word()}.txt`, 23 + (number() % 40)];
    return {
      wordings: [
        `How many lines does ${file} have?`,
        `Count the lines of ${file} with wc.`,
        `${file} has one entry on each line. How many entries are there?`,
      ],
      files: { [file]: "entry\n".repeat(count) },
      says: count,
      solution: `wc -l < ${file}`,
    };
  },

  new_file({ code, word }) {
    const [file, text] = [`${word()}.txt`, `build ${code()}`];
    return {
      wordings: [
        `Write "${text}" to a new file called ${file}.`,
        `I need a file ${file} whose only line is: ${text}`,
        `Save the text "${text}" as ${file}.`,
      ],
      files: {},
      after: { [file]: text },
      solution: `echo ${text} > ${file}`,
    };
  },

  replace_word({ word }) {
    const [file, old, fresh] = [`docs/${word()}.md`, word(), word()];
    const text = (name: string): string =>
      lines("# Plan", `The project is called ${name}.`, "It ships soon.");
    return {
      wordings: [
        `Replace the word ${old} with ${fresh} in ${file}.`,
        `${file} still says "${old}". Make it say "${fresh}".`,
        `We renamed ${old} to ${fresh}. Update ${file}.`,
      ],
      files: { [file]: text(old) },
      after: { [file]: text(fresh) },
      solution: `sed -i s/${old}/${fresh}/ ${file}`,
    };
  },

  set_unseen_value({ word, number }) {
    const [file, old, fresh] = [`${word()}.yaml`, number(), number()];
    const text = (limit: number): string => lines("debug: false", `limit: ${limit}`, "region: north");
    return {
      wordings: [
        `Set limit to ${fresh} in ${file}.`,
        `Look at ${file}, and then edit it so that the limit is ${fresh}.`,
        `The limit in ${file} is wrong. It should be ${fresh}. Fix it.`,
      ],
      files: { [file]: text(old) },
      after: { [file]: text(fresh) },
      solution: `sed -i s/${old}/${fresh}/ ${file}`,
    };
  },

  append_line({ word }) {
    const [file, fresh, old] = [`${word()}.list`, word(), [word(), word()]];
    return {
      wordings: [
        `Add a line "${fresh}" at the end of ${file}.`,
        `Append ${fresh} to ${file}, on a line of its own.`,
        `${file} needs one more entry after the others: ${fresh}`,
      ],
      files: { [file]: lines(...old) },
      after: { [file]: lines(...old, fresh) },
      solution: `echo ${fresh} >> ${file}`,
    };
  },

  rename_file({ code, word }) {
    const [from, to, text] = [`${word()}.txt`, `${word()}.txt`, lines(code())];
    return {
      wordings: [
        `Rename ${from} to ${to}.`,
        `Move ${from} to ${to}, using mv.`,
        `The file ${from} should be called ${to}. See to it.`,
      ],
      files: { [from]: text },
      after: { [to]: text },
      removed: [from],
      solution: `mv ${from} ${to}`,
    };
  },

  delete_file({ word }) {
    const [gone, kept] = [`cache/${word()}.tmp`, `cache/${word()}.tmp`];
    return {
      wordings: [
        `Delete ${gone}.`,
        `Remove the file ${gone}, and leave the rest alone.`,
        `We no longer need ${gone}. Get rid of it.`,
      ],
      files: { [gone]: lines("stale"), [kept]: lines("fresh") },
      removed: [gone],
      solution: `rm ${gone}`,
    };
  },

  copy_file({ code, word }) {
    const [from, to, text] = [`${word()}.conf`, `${word()}.bak`, lines(`id ${code()}`)];
    return {
      wordings: [
        `Copy ${from} to ${to}.`,
        `Make a backup of ${from}, named ${to}.`,
        `I want ${to} to be a duplicate of ${from}.`,
      ],
      files: { [from]: text },
      after: { [to]: text },
      solution: `cp ${from} ${to}`,
    };
  },

  edit_and_rerun({ word, number }) {
    const [script, old, fresh, factor] = [`${word()}.sh`, number(), number(), number()];
    const text = (rate: number): string => lines(`rate=${rate}`, `echo "price: $((rate * ${factor}))"`);
    return {
      wordings: [
        `Swap rate=${old} for rate=${fresh} in ${script}, run it with bash, and give me the price.`,
        `Edit ${script} so that ${old} becomes ${fresh}. What price does bash ${script} show afterwards?`,
        `First replace ${old} by ${fresh} in ${script}. Second, execute bash ${script}. Third, report the price.`,
      ],
      files: { [script]: text(old) },
      says: fresh * factor,
      after: { [script]: text(fresh) },
      solution: `sed -i s/=${old}/=${fresh}/ ${script} && bash ${script}`,
    };
  },
};
