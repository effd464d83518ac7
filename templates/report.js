// Draws the charts of a report, in the page's own colours.
const PALETTE = ['#2f81f7', '#e16f24', '#2da44e', '#a371f7', '#db61a2', '#1b9aaa', '#bf8700', '#e5534b'];
const charts = JSON.parse(document.getElementById('data').textContent);
const container = document.getElementById('charts');
const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

function draw({ x, y, series }, figure) {
  const xs = [...new Set(series.flatMap(({ points }) => points.map(([at]) => at)))].sort((a, b) => a - b);
  const columns = series
    .map(({ points }) => new Map(points))
    .map((values) => xs.map((at) => values.get(at) ?? null));
  const axis = (label) => ({
    label,
    stroke: color('--muted'),
    grid: { stroke: color('--line'), width: 1 },
    ticks: { stroke: color('--line'), width: 1 },
  });
  const isSweep = x !== 'seconds';
  const options = {
    width: figure.clientWidth,
    height: 280,
    scales: {
      x: isSweep
        ? { time: false, distr: 3, log: 2, range: () => [xs[0] / 1.3, xs.at(-1) * 1.3] }
        : { time: false, range: () => [0, (xs.at(-1) ?? 0) + 0.5] },
      y: { range: (_, least, most) => [0, most * 1.1 || 1] },
    },
    axes: [
      { ...axis(x), ...(isSweep && { splits: () => xs, filter: (_, splits) => splits }) },
      { ...axis(y), size: 60 },
    ],
    series: [
      { label: x },
      ...series.map(({ label }, index) => {
        const stroke = PALETTE[index % PALETTE.length];
        return { label, stroke, width: 2, spanGaps: true, points: { show: xs.length < 60, fill: stroke } };
      }),
    ],
  };
  return new uPlot(options, [xs, ...columns], figure);
}

const figures = charts.map(({ title }) => {
  const figure = container.appendChild(document.createElement('figure'));
  figure.appendChild(document.createElement('h3')).textContent = title;
  return figure;
});

let plots = [];
function drawAll() {
  for (const plot of plots) plot.destroy();
  plots = charts.map((chart, index) => draw(chart, figures[index]));
}

drawAll();
addEventListener('resize', drawAll);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawAll);
