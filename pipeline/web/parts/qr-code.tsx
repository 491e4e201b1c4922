import type { JSX } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { encode } from 'uqr';

/** The quiet zone that the standard asks for. */
const BORDER_MODULES = 4;

/** Dark on light in both themes, since not every scanner reads the reverse. */
export function QrCode({ text, label }: { text: string; label: string }): JSX.Element {
  const picture = useRef<SVGSVGElement>(null);
  useEffect(() => void picture.current?.scrollIntoView({ block: 'nearest' }), []);
  const { size, path } = useMemo(() => {
    const { size, data } = encode(text, { border: BORDER_MODULES });
    const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')));
    return { size, path: squares.join('') };
  }, [text]);
  return (
    <svg
      ref={picture}
      class="qr-code"
      role="img"
      aria-label={label}
      viewBox={`0 0 ${size} ${size}`}
      shape-rendering="crispEdges"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={path} fill="#000" />
    </svg>
  );
}
