import { InputError } from "../../errors.ts";

export function faultAt(file: string, line: number, message: string): InputError {
  return new InputError(`${file}:${line}: ${message}`);
}
