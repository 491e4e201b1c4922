import type { Page } from 'playwright-core';
import { press, row } from './browser.ts';

export function field(page: Page, label: string) {
  return page.getByLabel(label, { exact: true });
}

export function unfold(page: Page, title: string) {
  return page.locator('summary', { hasText: title }).click();
}

/** From the list of fences. */
export async function newFence(page: Page, kind: string) {
  await press(page, 'New fence');
  await row(page.getByRole('region', { name: 'New fence' }), kind).click();
}
