import { useState } from "preact/hooks";
import type { Point } from "../history.js";
import { compact, count, time } from "./format.js";

const WIDTH = 600;
const HEIGHT = 100;
const SPANS_MINUTES = [1, 2, 5];

type Series = readonly [key: "depth" | "arrived" | "left", name: string];

/** The next of 2, 4, 6, 8, 10, 20 and so on, whose half is a round number too. */
function ceiling(value: number): number {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(value || 1)));
  return Math.max(step, Math.ceil(value / step) * step);
}

function Chart({ title, points, series }: { title: string; points: readonly Point[]; series: readonly Series[] }) {
  const [pointer, setPointer] = useState<number | null>(null);
  const end = points.at(-1)?.at ?? 0;
  const minutes = SPANS_MINUTES.find((span) => end - (points[0]?.at ?? 0) <= span * 60_000) ?? 5;
  const top = ceiling(Math.max(0, ...points.flatMap((point) => series.map(([key]) => point[key]))));
  const x = ({ at }: Point) => Math.max(0, WIDTH * (1 - (end - at) / (minutes * 60_000)));
  const pointed = pointer === null ? undefined : points.find((point) => x(point) >= pointer * WIDTH);
  const shown = pointed ?? points.at(-1);
  const follow = (event: PointerEvent) => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    setPointer((event.clientX - left) / width);
  };

  return (
    <figure class="card chart">
      <figcaption>
        <h2>{title}</h2>
        {series.map(([key, name]) => (
          <span key={key} class={`legend ${key}`} hidden={key === "depth" && !pointed}>
            {name} <b>{shown ? (key === "depth" ? count : compact)(shown[key]) : "–"}</b>
          </span>
        ))}
      </figcaption>
      <div class="scale" aria-hidden="true">
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{compact(value)}</span>
        ))}
      </div>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${title} in the last ${minutes} min`}
        onPointerMove={follow}
        onPointerLeave={() => setPointer(null)}
      >
        <path class="grid" d={`M0 0H${WIDTH}M0 ${HEIGHT / 2}H${WIDTH}M0 ${HEIGHT}H${WIDTH}`} />
        {points[0] &&
          series.map(([key]) => {
            const line = `M${points.map((point) => `${x(point)} ${HEIGHT * (1 - point[key] / top)}`).join("L")}`;
            return (
              <g key={key} class={key}>
                <path class="area" d={`${line}V${HEIGHT}H${Math.min(...points.map(x))}Z`} />
                <path class="line" d={line} />
              </g>
            );
          })}
        {pointed && <path class="pointer" d={`M${x(pointed)} 0V${HEIGHT}`} />}
      </svg>
      <div class="times" aria-hidden="true">
        <span>{minutes} min ago</span>
        <span>{pointed ? time(pointed.at).slice(-8) : "now"}</span>
      </div>
    </figure>
  );
}

export function rateNames(countsArrivals: boolean): [arrived: string, left: string] {
  return countsArrivals ? ["In", "Out"] : ["Rise", "Fall"];
}

export function Charts({ points, countsArrivals }: { points: readonly Point[]; countsArrivals: boolean }) {
  const [arrived, left] = rateNames(countsArrivals);
  return (
    <>
      <Chart title="Depth" points={points} series={[["depth", "Messages"]]} />
      <Chart
        title="Messages a second"
        points={points}
        series={[
          ["arrived", arrived],
          ["left", left],
        ]}
      />
    </>
  );
}
