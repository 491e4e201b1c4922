import { computed, signal } from '@preact/signals';
import type { JSX } from 'preact';
import { readAddress, writeAddress } from '../../../schemas/page-address.ts';
import type { DayDetail } from '../panels/day-panels.tsx';
import type { ListDetail } from '../panels/list-panels.tsx';
import type { SetupDetail } from '../panels/setup-panels.tsx';
import { hasUnsavedChanges, heldMove, unlessUnsaved } from './unsaved.ts';

/** The inbox and the messages have addresses of their own, and lie under the tab of alerts. */
export const TABS = ['alerts', 'inbox', 'messages', 'vehicles', 'fences', 'orders', 'report'] as const;
export type Tab = (typeof TABS)[number];

/**
 * What the panel shows on top of a tab's list. Its strings are its address. Any other field, such as a drawn shape,
 * lasts through Back and a reload, but is not in a link.
 */
export type Detail = ListDetail | SetupDetail | DayDetail;

export interface PanelKind<Shown> {
  View(props: Shown): JSX.Element;
  /** An address that lacks one of these shows the tab's list. */
  needs?: (keyof Shown)[];
  /** Whether this key may open it. By default every key may. */
  isAllowed?(): boolean;
  /** Called when the address opened it, and not a click, which has moved the map already if need be. */
  onLink?(shown: Shown): void;
  /** Once it is closed, the browser's Back does not return to it. */
  isForm?: boolean;
  /** Clicks on the map are its own, and open no vehicle or fence. */
  isShaping?: boolean;
}

export type PanelKinds<Shown extends { kind: string }> = {
  [Kind in Shown['kind']]: PanelKind<Extract<Shown, { kind: Kind }>>;
};

/** An entry of the browser's history. */
interface Place {
  tab: Tab;
  /** The topmost comes last. */
  details: Detail[];
  /** Differs for each opening, so that a panel starts afresh. */
  visit: number;
}

const MAX_DEPTH = 20;
const place = signal<Place>({ tab: 'alerts', details: [], visit: 0 });
let kinds: PanelKinds<Detail>;

export const tab = computed(() => place.value.tab);
export const detail = computed(() => place.value.details.at(-1));
export const depth = computed(() => place.value.details.length);
export const visit = computed(() => place.value.visit);
/** On a phone, the panel folds away to leave the screen to the map. */
export const isFolded = signal(false);
export const isShaping = computed(
  () => detail.value !== undefined && kindOf(detail.value).isShaping === true,
);

/** Shows what the address says, now and whenever it changes. */
export function startNavigation(panelKinds: PanelKinds<Detail>): void {
  kinds = panelKinds;
  followBar();
  addEventListener('popstate', () => {
    if (location.hash.startsWith('#key=')) return;
    if (!hasUnsavedChanges()) return followBar();
    // The browser has moved already. This puts the form back on top, with the wanted place just behind it.
    show(place.value, 'pushState');
    heldMove.value = () => history.back();
  });
  addEventListener('beforeunload', (event) => hasUnsavedChanges() && event.preventDefault());
}

function followBar(): void {
  show(placeInBar(), 'replaceState');
  const shown = detail.value;
  if (shown) kindOf(shown).onLink?.(shown);
}

export function kindOf({ kind }: Pick<Detail, 'kind'>): PanelKind<Detail> {
  return kinds[kind] as PanelKind<Detail>;
}

export function mayOpen(kind: Detail['kind']): boolean {
  return kindOf({ kind }).isAllowed?.() ?? true;
}

export function showTab(next: Tab, ...over: Detail[]): void {
  if (next === tab.value && !detail.value && over.length === 0) isFolded.value = !isFolded.value;
  else move(next, over);
}

export function open(next: Detail): void {
  const { details } = place.value;
  const kept = detail.value?.kind === next.kind ? details.slice(0, -1) : details;
  move(tab.value, [...kept.slice(-MAX_DEPTH), next]);
}

/** Opens a panel in place of the one on show. */
export function replace(next: Detail): void {
  move(tab.value, [...place.value.details.slice(0, -1), next]);
}

export function goBack(): void {
  if (detail.value) move(tab.value, place.value.details.slice(0, -1));
}

/** Changes the fields and address of the panel on show, such as its day. It keeps its state. */
export function amend(changed: Detail): void {
  show({ ...place.value, details: [...place.value.details.slice(0, -1), changed] }, 'replaceState');
}

function move(next: Tab, details: Detail[]): void {
  unlessUnsaved(() => {
    const left = detail.value;
    const closesForm = left !== undefined && kindOf(left).isForm && !details.includes(left);
    const target = { tab: next, details, visit: Math.random() };
    show(target, closesForm || addressOf(target) === location.hash ? 'replaceState' : 'pushState');
  });
}

function show(next: Place, method: 'pushState' | 'replaceState'): void {
  history[method](next, '', addressOf(next));
  place.value = next;
  isFolded.value = false;
}

function addressOf({ tab, details }: Place): string {
  return writeAddress({ tab, detail: details.at(-1) });
}

/** A pasted link has only its address. An entry that the page made also knows what lay under its panel. */
function placeInBar(): Place {
  const address = readAddress(location.hash);
  const found: Place = history.state ?? {
    tab: TABS.find((name) => name === address.tab) ?? 'alerts',
    details: address.detail ? [address.detail] : [],
    visit: Math.random(),
  };
  return { ...found, details: found.details.filter(canShow) };
}

function canShow(shown: Detail): boolean {
  if (!Object.hasOwn(kinds, shown.kind) || !mayOpen(shown.kind)) return false;
  return (kindOf(shown).needs ?? []).every((field) => shown[field]);
}
