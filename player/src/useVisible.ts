import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";

/** Whether an element is in view. What loads only then makes a long list cost no more than a short one. */
export function useVisible(element: RefObject<Element | null>): boolean {
  const [visible, setVisible] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setVisible(entries.at(-1)?.isIntersecting ?? false));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return visible;
}
