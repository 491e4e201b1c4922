import { whole } from './setup.ts';

export interface Comparison {
  name: string;
  ours: number;
  theirs: number;
}

const WIDTH = 800;
const BARS_LEFT = 170;
const LONGEST_BAR = 400;
const BAR_HEIGHT = 20;
const GROUP_HEIGHT = 62;
const TOP = 52;

/** The README's chart, as SVG: a pair of bars for each workload. */
export function drawChart(comparisons: readonly Comparison[]): string {
  const scale = LONGEST_BAR / Math.max(...comparisons.flatMap(({ ours, theirs }) => [ours, theirs]));
  const bar = (top: number, rate: number, color: string, label: string): string => {
    const length = Math.round(rate * scale);
    return `<rect x="${BARS_LEFT}" y="${top}" width="${length}" height="${BAR_HEIGHT}" fill="${color}"/>
<text x="${BARS_LEFT + length + 8}" y="${top + 15}">${label}</text>`;
  };
  const groups = comparisons.flatMap(({ name, ours, theirs }, index) => {
    const top = TOP + index * GROUP_HEIGHT;
    return [
      `<text x="20" y="${top + 26}">${name}</text>`,
      bar(top, ours, '#0f766e', `Fenceline ${whole(ours)} (${(ours / theirs).toFixed(1)}x)`),
      bar(top + BAR_HEIGHT + 2, theirs, '#a8b0b8', `Tile38 ${whole(theirs)}`),
    ];
  });
  const title =
    'Positions a second. Fenceline gets UUIDs, ISO times and attributes, and Tile38 only coordinates';
  const height = TOP + comparisons.length * GROUP_HEIGHT;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="14" fill="#1c2733">
<title>${title}</title>
<rect width="100%" height="100%" rx="8" fill="#fff"/>
<text x="20" y="30" font-weight="bold">${title}</text>
${groups.join('\n')}
</svg>
`;
}
