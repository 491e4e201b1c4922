// A radius search on a plain SQLite table, with an ordinary index and no spatial extension.
// Run it with: node examples/sqlite-radius-search.js
import { DatabaseSync } from '@photostructure/sqlite';
import { distanceMeters, planSearch, withKey } from 'fenceline/geo';

const db = new DatabaseSync(':memory:');
db.exec(`
  CREATE TABLE chargers (name TEXT, kilowatts INTEGER, latitude REAL, longitude REAL, zKey INTEGER);
  CREATE INDEX chargers_by_key ON chargers (zKey);
`);

// 1. Store each item with its key. These are 10,000 made-up chargers, on a lattice over Austin.
const insert = db.prepare('INSERT INTO chargers VALUES (:name, :kilowatts, :latitude, :longitude, :zKey)');
for (let i = 0; i < 10_000; i++) {
  const latitude = 30.1 + Math.floor(i / 100) * 0.004;
  const longitude = -97.9 + (i % 100) * 0.004;
  insert.run(withKey({ name: `charger-${i}`, kilowatts: i % 7 === 0 ? 150 : 22, latitude, longitude }));
}

// 2. Plan the search, and add conditions of your own.
const circle = { latitude: 30.2672, longitude: -97.7431, radiusMeters: 1200 };
const plan = planSearch(circle).where((charger) => charger.kilowatts >= 100);

// 3. Run it. The store only has to read a range of keys.
const select = db.prepare('SELECT * FROM chargers WHERE zKey BETWEEN ? AND ?');
for await (const charger of plan.run(({ from, to }) => select.all(from, to))) {
  const meters = distanceMeters(circle.latitude, circle.longitude, charger.latitude, charger.longitude);
  console.log(`${charger.name} is ${Math.round(meters)} m away`);
}
db.close();
