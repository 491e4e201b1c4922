import { describe, expect, it } from 'vitest';
import { OrderBook } from './order-book.ts';
import { orderKey, withCourier } from './order-life.ts';
import { readOrder } from './read-order.ts';

const at = (seconds) => new Date(seconds * 1000).toISOString();
const newOrder = (orderId) => readOrder({ orderId, latitude: 1, longitude: 1, offerSeconds: 30 }, 0, 'UTC');
const KEY = orderKey({ orderId: 'o' });

function offeredToAnn(seconds = 0) {
  const book = new OrderBook();
  book.put(newOrder('o'));
  book.put(withCourier(newOrder('o'), 'ann', 5, at(seconds)));
  return book;
}

describe('the order book', () => {
  it.each([
    [['accept ann'], [true], 'assigned', true],
    [['accept bob', 'decline bob', 'complete ann'], [false, false, false], 'offered', true],
    [['decline ann', 'accept ann'], [true, false], 'searching', false],
    [
      ['accept ann', 'decline ann', 'complete bob', 'complete'],
      [true, false, false, true],
      'completed',
      false,
    ],
    [['cancel', 'accept ann'], [true, false], 'cancelled', false],
    [['accept ann', 'cancel', 'complete ann'], [true, true, false], 'cancelled', false],
  ])('after %j', (answers, taken, status, isHeld) => {
    const book = offeredToAnn();
    const results = answers.map((words) => {
      const [action, vehicleId] = words.split(' ');
      return book.answer({ orderId: 'o', action, vehicleId }, at(1), at(1));
    });
    expect([results, book.get(KEY).status, book.isHeld('ann')]).toEqual([taken, status, isHeld]);
  });

  it('remembers who declined an order and who did not answer', () => {
    const book = offeredToAnn();
    book.answer({ orderId: 'o', action: 'decline', vehicleId: 'ann' }, at(1), at(1));
    book.put(withCourier(book.get(KEY), 'bob', 7, at(2)));
    book.applyDeadlines(at(40), at(40));
    book.put(withCourier(book.get(KEY), 'cy', 9, at(41)));
    expect(book.get(KEY)).toMatchObject({ vehicleId: 'cy', declinedBy: ['ann'], unansweredBy: ['bob'] });
  });

  it('judges an answer by when it was given, however far behind dispatch is', () => {
    const accept = { orderId: 'o', action: 'accept', vehicleId: 'ann' };
    expect(offeredToAnn().answer(accept, at(29), at(500))).toBe(true);
    const book = offeredToAnn();
    expect(book.answer(accept, at(30), at(30))).toBe(false);
    expect(book.get(KEY)).toMatchObject({ status: 'searching', unansweredBy: ['ann'] });
  });

  it('lets an offer run past the expiry of its order, and then expires the order', () => {
    const book = offeredToAnn(590);
    book.applyDeadlines(at(610), at(610));
    expect(book.get(KEY).status).toBe('offered');
    book.applyDeadlines(at(620), at(620));
    expect([book.get(KEY).status, book.isHeld('ann'), book.waitingCount('')]).toEqual(['expired', false, 0]);
  });

  it('forgets a finished order once its changes are taken', () => {
    const book = offeredToAnn();
    book.answer({ orderId: 'o', action: 'cancel' }, at(1), at(1));
    expect(book.takeRevisions().map(({ after }) => after.version)).toEqual([1, 2, 3]);
    expect(book.get(KEY)).toBeUndefined();
  });

  it("keeps a courier's hold when its earlier order is restored around its present one", () => {
    const book = new OrderBook();
    book.restore(KEY, withCourier(newOrder('o'), 'ann', 5, at(0)));
    book.restore(orderKey({ orderId: 'p' }), withCourier(newOrder('p'), 'ann', 5, at(0)));
    book.restore(KEY, undefined);
    expect(() => book.put(withCourier(newOrder('q'), 'ann', 5, at(0)))).toThrow('two orders');
  });
});
