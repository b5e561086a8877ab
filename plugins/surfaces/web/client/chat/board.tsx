import type { JSX } from "preact";
import { Text } from "../../../html/client/index.ts";
import type { Board } from "../../../timeline/index.ts";
import { State } from "./tool-card.tsx";

/** In pixels, as chat.css lays the rows out. */
const [rowHeight, laneWidth, mostLanes] = [44, 18, 6];

/** A plan's steps, beside a graph of which waits for which. */
export function BoardView({ board: { title, rows } }: { board: Board }): JSX.Element {
  const places = new Map<string, { x: number; y: number }>();
  const before = (after: string[] = []): { x: number; y: number }[] =>
    after.flatMap((id) => places.get(id) ?? []);

  for (const [index, { id, after }] of rows.entries()) {
    const x = Math.max(laneWidth / 2, ...before(after).map((earlier) => earlier.x + laneWidth));
    places.set(id, { x: Math.min(x, laneWidth * mostLanes), y: (index + 0.5) * rowHeight });
  }
  const width = Math.max(0, ...[...places.values()].map(({ x }) => x)) + laneWidth / 2;
  const dots = rows.map((row) => ({ ...row, x: 0, y: 0, ...places.get(row.id) }));

  return (
    <section class="chat-board card" aria-label="Plan">
      <h2 class="label">
        <Text>{title ?? "Plan"}</Text>
      </h2>
      <div>
        <svg width={width} height={rows.length * rowHeight} aria-hidden="true">
          {dots.map(({ id, after, x, y }) => (
            <path
              key={id}
              d={before(after)
                .map((from) => `M${from.x} ${from.y}V${y - 8}q0 8 8 8H${x}`)
                .join("")}
            />
          ))}
          {dots.map(({ id, state, x, y }) => (
            <circle key={id} class={`chat-${state}`} cx={x} cy={y} r={5} />
          ))}
        </svg>
        <ol>
          {rows.map(({ id, label, state, after, detail }) => (
            <li key={id} title={[label, detail].filter(Boolean).join("\n")}>
              <span>
                <Text>{label}</Text>
              </span>
              <State state={state} />
              <small>
                <Text>
                  {[id, after?.length && `after ${after.join(", ")}`, detail].filter(Boolean).join(" · ")}
                </Text>
              </small>
            </li>
          ))}
        </ol>
      </div>
    </section>
  );
}
