// Draws the charts of a report, in the page's own colours.
const PALETTE = ['#2f81f7', '#e16f24', '#2da44e', '#a371f7', '#db61a2', '#1b9aaa', '#bf8700', '#e5534b'];
const WHOLE_STEPS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
const [MARK_ROWS, MARK_HEIGHT] = [3, 13];
const charts = JSON.parse(document.getElementById('data').textContent);
const container = document.getElementById('charts');
const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

function draw({ x, y, series, isStepped, isLinear, until, top = 0, limit, marks = [] }, figure) {
  const xs = [...new Set(series.flatMap(({ points }) => points.map(([at]) => at)))].sort((a, b) => a - b);
  const axis = (label) => ({
    label,
    stroke: color('--muted'),
    grid: { stroke: color('--line'), width: 1 },
    ticks: { stroke: color('--line'), width: 1 },
  });
  const isSweep = x !== 'seconds' && !isLinear;
  const end = until ?? (isStepped || isLinear ? xs.at(-1) * 1.05 : (xs.at(-1) ?? 0) + 0.5);
  const labels = series.map(({ label }) => label);
  const options = {
    width: figure.clientWidth,
    height: 280,
    padding: [marks.length > 0 ? MARK_ROWS * MARK_HEIGHT + 4 : 12, 16, 0, 0],
    scales: {
      x: isSweep
        ? { time: false, distr: 3, log: 2, range: () => [xs[0] / 1.3, xs.at(-1) * 1.3] }
        : { time: false, range: () => [0, end || 0.001] },
      y: {
        range: (_, least, most) => [
          0,
          Math.max(top * 1.02, 1.1 * (limit?.at ?? 0), most * (top ? 1.02 : 1.1)) || 1,
        ],
      },
    },
    axes: [
      { ...axis(x), ...(isSweep && { splits: () => xs, filter: (_, splits) => splits }) },
      { ...axis(y), size: 60, ...(isStepped && { incrs: WHOLE_STEPS }) },
    ],
    series: [
      { label: x },
      ...labels.map((label, index) => {
        const stroke = PALETTE[[...new Set(labels)].indexOf(label) % PALETTE.length];
        return {
          label,
          stroke,
          width: 2,
          spanGaps: true,
          class: labels.indexOf(label) < index ? 'repeat' : undefined,
          points: { show: !isStepped && xs.length < 60, fill: stroke },
          ...(isStepped && { paths: uPlot.paths.stepped({ align: 1 }) }),
        };
      }),
    ],
    hooks: { drawAxes: [(plot) => drawMarks(plot, marks), (plot) => limit && drawLimit(plot, limit)] },
  };
  return new uPlot(options, [xs, ...series.map(({ points }) => columnOf(points, xs, isStepped))], figure);
}

/** A line's value at each of `xs`. A step holds until the next, so that the legend has a value wherever one points. */
function columnOf(points, xs, isStepped) {
  const values = new Map(points);
  let held = null;
  return xs.map((at) => (held = values.get(at) ?? (isStepped && at < points.at(-1)?.[0] ? held : null)));
}

/** A dashed line for each, with its label on the first row above the plot that has room. */
function drawMarks(plot, marks) {
  const { ctx, bbox } = plot;
  const scale = uPlot.pxRatio;
  const rowEnds = Array(MARK_ROWS).fill(-Infinity);
  ctx.save();
  Object.assign(ctx, { fillStyle: color('--muted'), strokeStyle: color('--muted'), lineWidth: scale });
  Object.assign(ctx, {
    font: `${11 * scale}px system-ui, sans-serif`,
    textAlign: 'left',
    textBaseline: 'top',
  });
  ctx.setLineDash([3 * scale, 3 * scale]);
  for (const { at, label } of marks) {
    const x = Math.round(plot.valToPos(at, 'x', true));
    const text = label.length > 28 ? `${label.slice(0, 27)}…` : label;
    const width = ctx.measureText(text).width + 6 * scale;
    const left = x + width > ctx.canvas.width ? x - width : x;
    const row = rowEnds.findIndex((end) => end < left);
    const y = row < 0 ? bbox.top : row * MARK_HEIGHT * scale;
    ctx.beginPath();
    ctx.moveTo(x, y);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    if (row < 0) continue;
    ctx.fillText(text, left + 3 * scale, y);
    rowEnds[row] = left + width;
  }
  ctx.restore();
}

/** A level line across the plot, with its label above its left end. */
function drawLimit(plot, { at, label }) {
  const { ctx, bbox } = plot;
  const [scale, y] = [uPlot.pxRatio, plot.valToPos(at, 'y', true)];
  ctx.save();
  Object.assign(ctx, { fillStyle: PALETTE.at(-1), font: `${12 * scale}px system-ui, sans-serif` });
  Object.assign(ctx, { textAlign: 'left', textBaseline: 'bottom' });
  ctx.fillRect(bbox.left, y - scale / 2, bbox.width, 1.5 * scale);
  ctx.fillText(label, bbox.left + 6 * scale, y - 3 * scale);
  ctx.restore();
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
