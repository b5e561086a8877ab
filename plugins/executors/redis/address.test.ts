import { expect, test, vi } from "vitest";
import { parseAddress } from "./address.ts";

test("an address is shown without its credentials, and a password may come from the environment", () => {
  expect(parseAddress("rediss://ann:p%40ss@[::1]:7000/2")).toEqual({
    ...{ shown: "rediss://[::1]:7000/2", host: "::1", port: 7000, db: 2, tls: true },
    ...{ username: "ann", password: "p@ss" },
  });

  vi.stubEnv("PROBE_REDIS_PASSWORD", "word");
  expect(parseAddress("redis://localhost")).toMatchObject({ port: 6379, db: 0, password: "word" });
  vi.unstubAllEnvs();
});

test.each([
  "redis://:hunter/2@localhost",
  "redis://:hunter%@localhost",
  "redis://localhost?password=hunter",
  "hunter",
])("the malformed address %s is refused without being repeated", (text) => {
  expect(() => parseAddress(text)).toThrow(/^expected an address(?!.*hunter)/);
});

test.each(["queue.invalid", "127.0.0.1.invalid"])(
  "%s is not this machine, so it needs a password",
  (host) => {
    expect(() => parseAddress(`redis://${host}`)).toThrow("needs a password");
    expect(parseAddress(`redis://:word@${host}`).host).toBe(host);
  },
);
