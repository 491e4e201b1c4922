import { RULES } from './rules/all.ts';
import type { Occasion, Rule } from './rules/rule.ts';
import type { FenceMark, Stay } from './stay.ts';

export function stateOf(stay: Stay<FenceMark>, rule: Rule): unknown {
  return stay.states?.[rule.name];
}

export function setState(stay: Stay<FenceMark>, rule: Rule, state: unknown): void {
  if (state === stateOf(stay, rule)) return;
  const { [rule.name]: _replaced, ...states } = stay.states ?? {};
  if (state !== undefined) states[rule.name] = state;
  stay.states = Object.keys(states).length > 0 ? states : undefined;
}

/** Drops the state of each of the rules that forgets on this occasion. */
export function forget(stay: Stay<FenceMark>, occasion: Occasion, rules = RULES): void {
  if (!stay.states) return;
  for (const rule of rules) if (rule.forgetsAt?.includes(occasion)) setState(stay, rule, undefined);
}
