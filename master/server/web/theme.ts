import { useEffect, useRef, useState } from 'preact/hooks';

/** For a canvas, which cannot follow the style sheet by itself. */
export function colourOf(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable).trim();
}

/** An element's width and the colour scheme, so that what is drawn in it is drawn again when either changes. */
export function useSurface() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [dark, setDark] = useState<boolean>();
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (box.current) observer.observe(box.current);
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    scheme.onchange = () => setDark(scheme.matches);
    return () => {
      observer.disconnect();
      scheme.onchange = null;
    };
  }, []);
  return { box, width, dark };
}
