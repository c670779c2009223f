import { useEffect, useRef } from 'preact/hooks';
import UPlot from 'uplot';
import { colourOf, useSurface } from './theme.js';

interface ChartProps {
  label: string;
  /** Counts from one, or seconds since 1970 where `xLabel` is "Time". */
  xs: number[];
  xLabel: string;
  series: { label: string; values: (number | null)[]; dots?: boolean }[];
  format: (value: number) => string;
  highest?: number;
}

const clock = (seconds: number) => new Date(seconds * 1000).toLocaleTimeString(undefined, { hourCycle: 'h23' });
const inLegend = (format: ChartProps['format']) => (_: UPlot, value: number | null) =>
  value === null ? '' : format(value);
const LEAST_SPAN_SECONDS = 60;

export function Chart({ label, xs, xLabel, series, format, highest }: ChartProps) {
  const { box, width, dark } = useSurface();
  const plot = useRef<UPlot | undefined>(undefined);
  const data: UPlot.AlignedData = [xs, ...series.map(({ values }) => values)];
  useEffect(() => {
    if (!box.current || width === 0) return undefined;
    const time = xLabel === 'Time';
    const formatX = time ? clock : String;
    const axis = { stroke: colourOf('--quiet'), font: '12px system-ui, sans-serif', ticks: { show: false } };
    const options: UPlot.Options = {
      width,
      height: 170,
      padding: [10, 30, 0, 0],
      cursor: { y: false, drag: { x: false } },
      scales: {
        x: {
          time,
          range: (_, low, high) => (time ? [Math.min(low, high - LEAST_SPAN_SECONDS), high] : [low - 0.4, high + 0.4]),
        },
        y: { range: (_, __, high) => [0, highest ?? (high * 1.1 || 1)] },
      },
      axes: [
        {
          ...axis,
          size: 28,
          space: time ? 110 : 40,
          grid: { show: false },
          values: (_, ticks) => ticks.map((tick) => (Number.isInteger(tick) ? formatX(tick) : '')),
        },
        { ...axis, size: 76, grid: { stroke: colourOf('--line'), width: 1 }, values: (_, ticks) => ticks.map(format) },
      ],
      series: [
        { label: xLabel, value: inLegend(formatX) },
        ...series.map(({ label: name, dots }, index): UPlot.Series => {
          const stroke = colourOf(`--colour-${index}`);
          const points = { show: dots ?? !time, size: 7, fill: stroke };
          return { label: name, stroke, width: 2, points, ...(dots && { paths: () => null }), value: inLegend(format) };
        }),
      ],
    };
    const made = (plot.current = new UPlot(options, data, box.current));
    return () => made.destroy();
  }, [width, dark]);
  useEffect(() => plot.current?.setData(data), [xs, series]);
  return <div ref={box} class="chart" role="img" aria-label={label} />;
}
