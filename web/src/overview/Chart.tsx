import { BarController, BarElement, CategoryScale, Chart as ChartJS, LinearScale, Tooltip, type ChartDataset } from "chart.js";
import { useEffect, useRef } from "react";
import { compact } from "../ui/format";

ChartJS.register(BarController, BarElement, CategoryScale, LinearScale, Tooltip);
ChartJS.defaults.color = "#828694";
ChartJS.defaults.font = { family: "Inter, system-ui, sans-serif", size: 11 };

export default function Chart({ name, labels, series }: { name: string; labels: string[]; series: ChartDataset<"bar">[] }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<ChartJS>(null);
  useEffect(() => {
    const made = new ChartJS(canvas.current!, {
      type: "bar",
      data: { datasets: [] },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        datasets: { bar: { borderRadius: 2, categoryPercentage: 0.85 } },
        scales: {
          x: { stacked: true, grid: { display: false }, border: { display: false }, ticks: { maxRotation: 0, maxTicksLimit: 4 } },
          y: {
            stacked: true,
            grid: { color: "#8884", lineWidth: 0.5, drawTicks: false },
            border: { display: false },
            ticks: { maxTicksLimit: 3, padding: 6, precision: 0, callback: (n) => compact(Number(n)) },
          },
        },
      },
    });
    chart.current = made;
    return () => made.destroy();
  }, []);
  useEffect(() => {
    chart.current!.data = { labels, datasets: series };
    chart.current!.update();
  }, [labels, series]);
  return <canvas ref={canvas} role="img" aria-label={name} />;
}
