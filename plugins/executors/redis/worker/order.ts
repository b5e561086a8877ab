import type { Address } from "../address.ts";
import type { Announcement, Sender } from "../protocol.ts";

/** What a worker and its process for one run say to each other. */

export interface Settings {
  address: Address;
  /** Trials at once, of each run. */
  concurrency: number;
  /** Runs at once. */
  runs: number;
  threads?: number;
}

export interface Order extends Settings {
  announcement: Announcement;
  sender: Sender;
  /** Empty, and for the run's files. */
  folder: string;
}

/** `drain` lets the trials that are under way finish first. */
export type Instruction = Order | "drain" | "end";

export type Report = "alive" | "admitted" | { refusal: string } | { fault: string };
