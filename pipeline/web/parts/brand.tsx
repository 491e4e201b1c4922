import type { JSX } from 'preact';
import logoUrl from '../logo.svg';

export function Brand(): JSX.Element {
  return (
    <h1 class="brand">
      <img src={logoUrl} alt="" width={28} height={28} />
      Fenceline
    </h1>
  );
}
